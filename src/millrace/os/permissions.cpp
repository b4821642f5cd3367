// Copying of file permissions and access control lists.
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <string>

#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Removes the attribute from `target`, which may have inherited it, if `source` has none.
/// Returns false if `source` has it and it cannot be set.
bool copy_attribute(const char* source, const char* target, const char* name) {
  if (getxattr(source, name, nullptr, 0) < 0) {
    removexattr(target, name);
    return true;
  }
  std::string value(XATTR_SIZE_MAX, '\0');
  const ssize_t size = getxattr(source, name, value.data(), value.size());
  return size >= 0 && setxattr(target, name, value.data(), static_cast<std::size_t>(size), 0) == 0;
}

struct stat get_file_status(const std::filesystem::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw_errno("examine", path.native());
  return status;
}

}  // namespace

void copy_permissions(const std::filesystem::path& source, const std::filesystem::path& target) {
  const struct stat status = get_file_status(source);
  const bool has_same_group = get_file_status(target).st_gid == status.st_gid ||
                              chown(target.c_str(), static_cast<uid_t>(-1), status.st_gid) == 0;
  // With a POSIX ACL the group bits are its mask, so they are valid only together with the ACL.
  const bool keeps_group_bits =
      has_same_group && copy_attribute(source.c_str(), target.c_str(), "system.posix_acl_access");
  mode_t mode = status.st_mode & (S_ISDIR(status.st_mode) ? 03777U : 0777U);
  // The members of the original group then count as others, and must not gain access by that.
  if (!keeps_group_bits) mode &= 01700U | ((mode >> 3U) & 07U);
  // A file system with one fixed mode for all files, such as FAT, rejects chmod.
  if (chmod(target.c_str(), mode) != 0 &&
      (get_file_status(target).st_mode & ~status.st_mode & 0777U) != 0)
    throw_errno("set the permissions of", source.native());
  if (!keeps_group_bits) return;
  for (const char* const name : {"system.posix_acl_default", "system.nfs4_acl"})
    copy_attribute(source.c_str(), target.c_str(), name);
}

}  // namespace millrace
