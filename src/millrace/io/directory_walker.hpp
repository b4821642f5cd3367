// Lists directory trees level by level, so that the ranks can read a level in parallel.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

namespace millrace {

/// Identifies a directory across ranks. On another node, the same path may be another directory.
struct DirectoryId {
  /// Ends with a slash.
  std::string path;
  std::uint64_t inode = 0;
  std::int64_t ctime_nanoseconds = 0;

  bool operator==(const DirectoryId&) const = default;
};

/// The entries of a directory that are candidates for input.
struct DirectoryEntries {
  /// Symbolic links, pipes and Millrace output directories are `other`.
  enum Kind : char { file = 'f', directory = 'd', other = '?' };

  bool is_read = false;
  /// For each entry, in name order: its Kind, its name (with a slash for a directory) and a NUL.
  std::string entries;
  std::vector<DirectoryId> subdirectories;
};

/// `is_read` is false if this process cannot read the path, or finds another directory there.
DirectoryEntries try_read_directory(const DirectoryId& directory);

class DirectoryWalker {
 public:
  /// Returns try_read_directory() of each directory. It may make those calls on any rank.
  using ReadMany = std::function<std::vector<DirectoryEntries>(std::span<const DirectoryId>)>;

  /// Recursively reads those of `paths` that are directories.
  void read_ahead(std::span<const std::string> paths, const ReadMany& read_many);

  /// Returns DirectoryEntries::entries of `directory`, which ends with a slash. It reads the
  /// directory unless read_ahead() did.
  std::string take_entries(const std::string& directory);

 private:
  std::map<std::string, std::string> entries_;
};

}  // namespace millrace
