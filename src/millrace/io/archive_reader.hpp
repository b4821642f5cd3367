// Reads the members of zip and tar archives.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// A file, directory or symbolic link in an archive.
struct ArchiveMember {
  enum class Kind : std::uint8_t { file, directory, link };

  /// Relative, with neither `.` nor `..` in it.
  std::string path;
  Kind kind = Kind::file;
  bool is_executable = false;
  /// The offset of a file's content in the concatenated contents of all members.
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  /// A symbolic link's target, which is inside the archive.
  std::string target;
};

/// Reads a zip or jar file, or a tar file that may be compressed. Passes the contents of all
/// members to `consume`, and returns the members sorted by path. Throws if the archive is corrupt,
/// exceeds a limit, or has a member that would be extracted outside the destination directory.
std::vector<ArchiveMember> read_archive(const std::string& path,
                                        const std::function<void(std::string_view)>& consume);

}  // namespace millrace
