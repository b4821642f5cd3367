// Wraps glob(3) so that an unreadable directory is an error.
#include <dirent.h>
#include <glob.h>
#include <sys/stat.h>

#include <cerrno>
#include <format>
#include <memory>
#include <new>
#include <system_error>

#include "millrace/io/input_file.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// The first access error of the running glob(), whose callbacks have no context parameter.
thread_local std::string glob_access_error;

void record_access_error(const char* path) {
  const int error = errno;
  const bool is_absent = error == ENOENT || error == ENOTDIR || error == ELOOP;
  if (!is_absent && glob_access_error.empty())
    glob_access_error = std::format("{}: {}", path, std::generic_category().message(error));
  errno = error;
}

}  // namespace

std::vector<std::string> find_glob_matches(const std::string& pattern, int exit_status) {
  // glob()'s error callback misses a literal component, as in `*/name`, which is tested by stat().
  glob_t matches{};
  matches.gl_opendir = [](const char* path) -> void* {
    DIR* const directory = opendir(path);
    if (directory == nullptr) record_access_error(path);
    return directory;
  };
  matches.gl_readdir = [](void* directory) { return readdir(static_cast<DIR*>(directory)); };
  matches.gl_closedir = [](void* directory) { closedir(static_cast<DIR*>(directory)); };
  matches.gl_stat = [](const char* path, struct stat* status) {
    const int result = stat(path, status);
    if (result != 0) record_access_error(path);
    return result;
  };
  matches.gl_lstat = [](const char* path, struct stat* status) {
    const int result = lstat(path, status);
    if (result != 0) record_access_error(path);
    return result;
  };
  const std::unique_ptr<glob_t, decltype(&globfree)> owner(&matches, globfree);
  glob_access_error.clear();
  const int result =
      glob(pattern.c_str(), GLOB_BRACE | GLOB_NOSORT | GLOB_ALTDIRFUNC, nullptr, &matches);
  if (result == GLOB_NOSPACE) throw std::bad_alloc();
  if (!glob_access_error.empty()) {
    throw Error(std::format("cannot expand {}: cannot read {}", pattern, glob_access_error),
                exit_status);
  }
  if (result != 0) return {};
  return {matches.gl_pathv, matches.gl_pathv + matches.gl_pathc};
}

}  // namespace millrace
