// Scratch directories are created in SCRATCH/millrace-UID-HOST, which exists only while it has any.
// The name includes the host because a cluster file system may confine flock to one node.
#include "millrace/storage/scratch_directory.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <optional>

#include "millrace/storage/scratch_space.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view job_directory_prefix = "job-";

/// Retries for a directory that was still being written to, or was made read-only.
constexpr const char* removal_script = R"(read -r nothing; [ -e "$1" ] || exit
rm -rf -- "$1" || { sleep 1; chmod -R u+rwx -- "$1"; rm -rf -- "$1"; }; rmdir -- "${1%/*}")";

fs::path get_user_directory(const ScratchSpace& scratch) {
  utsname system{};
  uname(&system);
  return fs::absolute(scratch.directory()) /
         std::format("millrace-{}-{}", geteuid(), std::string_view(std::data(system.nodename)));
}

bool is_private_directory(const struct stat& status) {
  return S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
         (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

/// Returns a directory with a random name if another user has taken the predictable one.
std::string create_user_directory(const ScratchSpace& scratch) {
  std::string path = get_user_directory(scratch);
  struct stat status{};
  do {
    if (mkdir(path.c_str(), 0700) == 0) return path;
    if (errno != EEXIST) throw_errno("create a directory in", scratch.directory());
  } while (lstat(path.c_str(), &status) != 0 && errno == ENOENT);
  if (is_private_directory(status)) return path;
  path += "-XXXXXX";
  if (mkdtemp(path.data()) == nullptr) throw_errno("create a directory in", scratch.directory());
  return path;
}

std::optional<File> open_directory(const std::string& path) {
  const int descriptor = open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  return descriptor < 0 ? std::nullopt : std::optional(File::adopt(descriptor, path));
}

/// Retries if a concurrent job removes the directory, or its parent, before the lock is held.
File create_locked_directory(const ScratchSpace& scratch) {
  while (true) {
    std::string path =
        std::format("{}/{}XXXXXX", create_user_directory(scratch), job_directory_prefix);
    auto directory = mkdtemp(path.data()) != nullptr ? open_directory(path) : std::nullopt;
    if (!directory) {
      if (errno != ENOENT) throw_errno("create a directory in", scratch.directory());
      continue;
    }
    // Where flock is unsupported it also fails for other jobs, which then remove nothing.
    while (flock(directory->descriptor(), LOCK_EX) != 0 && errno == EINTR) {
    }
    if (fs::exists(path)) return std::move(*directory);
  }
}

/// Also removes the subdirectories that a task made read-only. Does not follow symbolic links.
void remove_directory_tree(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (!error) return;
  fs::permissions(path, fs::perms::owner_all, fs::perm_options::add, error);
  for (fs::recursive_directory_iterator entry(path, error); entry != end(entry);
       entry.increment(error))
    if (fs::is_directory(entry->symlink_status(error)))
      fs::permissions(*entry, fs::perms::owner_all, fs::perm_options::add, error);
  fs::remove_all(path, error);
}

}  // namespace

ScratchDirectory::ScratchDirectory(const ScratchSpace& scratch)
    : directory_(create_locked_directory(scratch)), watchdog_(removal_script, path()) {}

ScratchDirectory::~ScratchDirectory() {
  std::error_code ignored;  // On failure, the watchdog retries.
  fs::remove_all(path(), ignored);
  rmdir(fs::path(path()).parent_path().c_str());
}

void remove_abandoned_scratch_directories(const ScratchSpace& scratch) {
  const fs::path user_directory = get_user_directory(scratch);
  struct stat status{};
  if (lstat(user_directory.c_str(), &status) != 0 || !is_private_directory(status)) return;
  std::error_code ignored;
  for (fs::directory_iterator entry(user_directory, ignored); entry != end(entry);
       entry.increment(ignored)) {
    if (!entry->path().filename().native().starts_with(job_directory_prefix)) continue;
    const auto directory = open_directory(entry->path());
    if (directory && flock(directory->descriptor(), LOCK_EX | LOCK_NB) == 0)
      remove_directory_tree(*entry);
  }
  rmdir(user_directory.c_str());
}

}  // namespace millrace
