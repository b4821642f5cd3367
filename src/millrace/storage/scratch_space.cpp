#include "millrace/storage/scratch_space.hpp"

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <format>
#include <vector>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

bool is_usable(const std::string& directory) {
  return !directory.empty() && access((directory + '/').c_str(), W_OK | X_OK) == 0;
}

bool is_in_memory(const std::string& directory) {
  struct statfs status{};
  return statfs(directory.c_str(), &status) == 0 &&
         (status.f_type == TMPFS_MAGIC || status.f_type == RAMFS_MAGIC);
}

std::string find_default_directory() {
  std::vector<std::string> directories;
  for (const char* name : {"SLURM_TMPDIR", "LOCAL_SCRATCH", "L_SCRATCH", "SNIC_TMP", "TMPDIR"})
    if (const char* const directory = std::getenv(name)) directories.emplace_back(directory);
  directories.insert(directories.end(), {"/tmp", "/var/tmp"});
  std::erase_if(directories, [](const std::string& directory) { return !is_usable(directory); });
  const auto on_disk = std::ranges::find_if_not(directories, is_in_memory);
  if (on_disk != directories.end()) return *on_disk;
  return directories.empty() ? "/tmp" : directories.front();
}

}  // namespace

ScratchSpace::ScratchSpace(const std::optional<std::string>& requested_directory)
    : directory_(requested_directory ? *requested_directory : find_default_directory()) {
  if (requested_directory && !is_usable(directory_))
    throw_errno("use the scratch directory", directory_);
}

File ScratchSpace::create_spill_file() const {
  if (is_in_memory(directory_)) {
    throw Error(
        std::format("the job needs to spill, but the scratch directory {} is in memory and so "
                    "counts against the "
                    "budget; pass a directory on a disk to --scratch, or raise --memory",
                    directory_));
  }
  return create_temporary_file();
}

}  // namespace millrace
