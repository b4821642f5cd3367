#include "millrace/io/listing.hpp"

#include <xxhash.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cctype>
#include <cstdlib>
#include <filesystem>
#include <format>
#include <iterator>

#include "millrace/io/object_path.hpp"
#include "millrace/io/output_directory.hpp"
#include "millrace/io/partition_path.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

/// Counts the components of a path, or of a pattern's alternatives, that are `.` or `..`.
auto count_dot_components(const std::string& path) {
  std::vector<std::string> names;
  boost::split(names, path, [](char c) { return c == '/' || c == '{' || c == ',' || c == '}'; });
  return std::ranges::count(names, ".") + std::ranges::count(names, "..");
}

std::vector<std::string> expand_glob(const std::string& pattern) {
  std::error_code ignored;
  if (const std::string file(get_file_path(pattern)); file != pattern) {
    std::vector<std::string> paths = expand_glob(file);
    for (std::string& path : paths) path += pattern.substr(file.size());
    return paths;
  }
  if (pattern.find_first_of("*?[{") == std::string::npos || fs::exists(pattern, ignored))
    return {pattern};
  std::vector<std::string> paths = find_glob_matches(pattern);
  // Unlike a shell's, this `.*` matches `.` and `..` too.
  std::erase_if(paths, [&](auto& path) {
    return count_dot_components(path) > count_dot_components(pattern);
  });
  if (paths.empty()) throw Error(std::format("no input matches {}", pattern));
  std::ranges::sort(paths);
  return paths;
}

/// The length of the longest directory path, with its slash, that all `paths` start with.
std::size_t get_common_directory_length(std::span<const std::string> paths) {
  if (paths.empty()) return 0;
  std::string_view prefix = paths.front();
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  for (const std::string& path : paths)
    prefix = {prefix.begin(), std::ranges::mismatch(prefix, path).in1};
  return prefix.rfind('/') + 1;
}

/// Whether `path`, which a glob may have matched, is job metadata or has a `_temporary` component
/// after its first `common_length` bytes.
bool is_matched_metadata(std::string_view path, std::size_t common_length) {
  if (!path.substr(common_length).contains('_')) return false;
  if (std::ranges::contains(fs::path(path.substr(common_length)), fs::path(temporary_name)))
    return true;
  if (path.ends_with('/')) path.remove_suffix(1);
  const std::size_t name_offset = path.rfind('/') + 1;
  const std::string_view name = path.substr(name_offset);
  return is_job_metadata(path.substr(0, name_offset), name);
}

/// Returns the file's name with one more parent directory prepended; empty if none remains.
std::string extend_file_name(const InputFile& file) {
  const std::string absolute_path = fs::absolute(file.path).lexically_normal();
  if (absolute_path.size() <= file.name.size() + 1) return {};
  return absolute_path.substr(
      absolute_path.rfind('/', absolute_path.size() - file.name.size() - 2) + 1);
}

std::vector<bool> find_name_collisions(FileList files) {
  std::vector<bool> collisions(files.size());
  const std::vector<std::size_t> order = sort_indexes_by_name(files);
  for (std::size_t i = 1; i < order.size(); ++i) {
    if (files[order[i - 1]].name == files[order[i]].name)
      collisions[order[i - 1]] = collisions[order[i]] = true;
  }
  return collisions;
}

void resolve_name_collisions(FileListBuilder& builder) {
  for (bool has_changed = true; std::exchange(has_changed, false);) {
    const std::vector<bool> collisions = find_name_collisions(builder.get_files());
    FileListBuilder renamed;
    for (std::size_t i = 0; InputFile file : builder.get_files()) {
      const std::string name = collisions[i++] ? extend_file_name(file) : "";
      if (!name.empty()) file.name = name;
      has_changed |= !name.empty();
      renamed.add_file(file);
    }
    builder = std::move(renamed);
  }
}

/// The result of following the symbolic links in a path.
struct ResolvedPath {
  fs::file_type type;
  std::string real_path;
};

ResolvedPath resolve_path(const std::string& path) {
  std::error_code error;
  const fs::file_type type = fs::status(path, error).type();
  if (error) throw Error(std::format("cannot read input {}: {}", path, error.message()));
  const fs::path real_path = fs::canonical(path, error);
  return {type, error ? path : real_path.string()};  // A pipe has no real path.
}

/// `real_path` must not be a symbolic link. It ends with a slash if it is a directory.
ResolvedPath make_resolved_path(std::string real_path) {
  if (!real_path.ends_with('/')) return {fs::file_type::regular, std::move(real_path)};
  real_path.pop_back();
  return {fs::file_type::directory, std::move(real_path)};
}

/// Walks directories in name order, and lists each file once even if several paths lead to it.
class InputLister {
 public:
  explicit InputLister(DirectoryWalker directories) : directories_(std::move(directories)) {}

  /// `may_be_glob_matches` is false for a path that is known to be literal, which is never skipped.
  Listing list_paths(std::span<const std::string> paths, bool may_be_glob_matches) && {
    const std::size_t common_length = get_common_directory_length(paths);
    for (const std::string& path : paths) {
      if (may_be_glob_matches && !has_object_suffix(path) &&
          is_matched_metadata(path, common_length)) {
        skip_metadata(path);
      } else {
        add_argument(path);
      }
    }
    return std::move(listing_);
  }

 private:
  void skip_metadata(const std::string& path) {
    resolve_path(path);  // A path that does not exist is still an error.
    if (path.ends_with(success_name) || path.ends_with(report_name)) return;
    if (std::exchange(has_skipped_metadata_, true)) return;
    listing_.notes.push_back(
        std::format("skipped job metadata and uncommitted output, such as {}", path));
  }

  void add_argument(const std::string& path) {
    if (path == "-") {
      if (!std::exchange(has_standard_input_, true)) add_stream(path, path);
      return;
    }
    const std::string file(get_file_path(path));
    const ResolvedPath target = resolve_path(file);
    if (!insert_if_unseen(target.real_path + path.substr(file.size()))) return;
    if (file != path) return add_file(path, path.size() - (file.rfind('/') + 1));
    const std::string name = fs::path(path).filename();
    if (target.type == fs::file_type::directory) return add_directory(path, target.real_path, "");
    if (target.type != fs::file_type::regular) return add_stream(path, name);
    add_file(path, name.size());
  }

  bool insert_if_unseen(std::string_view real_path) {
    const XXH128_hash_t hash = XXH3_128bits(real_path.data(), real_path.size());
    return seen_.emplace(hash.low64, hash.high64).second;
  }

  void add_directory(std::string directory, std::string real_directory,
                     const std::string& name_prefix) {
    for (std::string* path : {&directory, &real_directory})
      if (!path->ends_with('/')) *path += '/';
    const std::string entries = directories_.take_entries(directory);
    for (std::size_t offset = 0; offset < entries.size(); offset = entries.find('\0', offset) + 1) {
      const char kind = entries[offset];
      const std::string name(&entries[offset + 1]);
      const std::string path = directory + name;
      const ResolvedPath target = kind == DirectoryEntries::other
                                      ? resolve_path(path)
                                      : make_resolved_path(real_directory + name);
      if (target.type == fs::file_type::regular) {
        if (insert_if_unseen(target.real_path)) add_file(path, name_prefix.size() + name.size());
      } else if (target.type != fs::file_type::directory) {
        listing_.notes.push_back(std::format("skipped {}, which is not a regular file", path));
      } else if (kind == DirectoryEntries::other && is_millrace_output(path)) {
        listing_.notes.push_back(std::format("skipped {}, the result of an earlier job", path));
      } else if (insert_if_unseen(target.real_path)) {
        add_directory(path, target.real_path, name_prefix + name);
      }
    }
  }

  /// The file's name is the last `name_size` bytes of its path.
  void add_file(std::string_view path, std::size_t name_size) {
    listing_.builder.add_file({.path = path,
                               .name = path.substr(path.size() - name_size),
                               .first_part = find_first_part(path)});
  }

  void add_stream(std::string_view path, std::string_view name) {
    listing_.builder.add_file({.path = path, .name = name, .is_stream = true});
  }

  std::string find_first_part(std::string_view path) {
    const std::size_t name_begin = path.rfind('/') + 1;
    if (!path.substr(name_begin).starts_with(part_prefix)) return {};
    const std::string directory(path.substr(0, name_begin));
    const auto [cached, is_first_visit] = first_parts_.try_emplace(directory);
    if (is_first_visit && is_committed_output(directory)) {
      const auto parts = list_part_files(directory);
      const auto first = std::ranges::find_if(parts, [](auto& p) { return !fs::is_empty(p); });
      if (first != parts.end()) cached->second = directory + first->filename().string();
    }
    return cached->second == path ? "" : cached->second;
  }

  DirectoryWalker directories_;
  Listing listing_;
  boost::unordered_flat_set<std::pair<std::uint64_t, std::uint64_t>> seen_;
  boost::unordered_flat_map<std::string, std::string> first_parts_;
  bool has_standard_input_ = false;
  bool has_skipped_metadata_ = false;
};

/// A shell's `<(command)` is a descriptor of the launcher that is not passed to the ranks. In a
/// rank, the same number may be a descriptor of the MPI library.
void reject_process_substitution(const std::string& path) {
  const bool is_descriptor = path.starts_with("/dev/fd/") || path.starts_with("/proc/self/fd/");
  if (!is_descriptor || path.ends_with("/0")) return;
  if (std::getenv("OMPI_COMM_WORLD_SIZE") == nullptr && fs::exists(path)) return;
  throw UsageError(std::format(
      "cannot read {}: `<(command)` makes a pipe that only mpirun or srun has, not the ranks that "
      "it starts; use `command | mpirun ... -`, a named pipe (mkfifo) or a file",
      path));
}

}  // namespace

std::string resolve_local_path(const std::string& argument) {
  reject_process_substitution(argument);
  const std::size_t scheme_end = argument.find("://");
  if (scheme_end == std::string::npos || argument.find('/') < scheme_end) return argument;
  const std::string scheme = argument.substr(0, scheme_end);
  const std::string location = argument.substr(scheme_end + 3);
  if (scheme == "file" && (location.starts_with('/') || location.starts_with("localhost/")))
    return decode_percent_escapes(location.substr(location.find('/')));
  if (scheme == "file") {
    throw UsageError(std::format(
        "cannot read {}: it names the host '{}'; pass the file's path on this machine, or a "
        "file:/// URI with three slashes",
        argument, location.substr(0, location.find('/'))));
  }
  throw UsageError(
      std::format("cannot read {}: copy it to a file system that all ranks can access{}, and pass "
                  "its path or a "
                  "file:/// URI",
                  argument, scheme == "hdfs" ? " (`hdfs dfs -get`)" : ""));
}

Listing list_directory(const std::string& directory) {
  return InputLister(DirectoryWalker()).list_paths({&directory, 1}, false);
}

Listing list_inputs(std::span<const std::string> arguments,
                    const DirectoryWalker::ReadMany& read_many) {
  std::vector<std::string> paths;
  for (const std::string& argument : arguments)
    std::ranges::move(expand_glob(resolve_local_path(argument)), std::back_inserter(paths));
  DirectoryWalker directories;
  directories.read_ahead(paths, read_many);
  const bool may_be_glob_matches =
      paths.size() > 1 ||
      (paths.size() == 1 && paths.front() != resolve_local_path(arguments.front()));
  Listing listing = InputLister(std::move(directories)).list_paths(paths, may_be_glob_matches);
  if (paths.size() > 1) resolve_name_collisions(listing.builder);
  return listing;
}

}  // namespace millrace
