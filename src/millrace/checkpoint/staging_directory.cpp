#include "millrace/checkpoint/staging_directory.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <format>

#include "millrace/checkpoint/manifest.hpp"
#include "millrace/util/digest.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t max_name_size = 200;

/// The name is predictable, so in a shared directory such as /tmp another user may have created it.
void make_private_directory(const fs::path& path, const std::string& output_name) {
  std::error_code ignored;
  fs::create_directories(path.parent_path(), ignored);
  if (mkdir(path.c_str(), 0700) == 0) return;
  if (errno != EEXIST) throw_errno("create", output_name);
  struct stat status{};
  if (lstat(path.c_str(), &status) == 0 && (!S_ISDIR(status.st_mode) || status.st_uid != geteuid()))
    throw Error(
        std::format("cannot create {}: {} exists and is not a directory that this user owns",
                    output_name, path.string()));
  fs::permissions(path, fs::perms::group_all | fs::perms::others_all, fs::perm_options::remove,
                  ignored);
}

}  // namespace

fs::path StagingDirectory::get_path_for_output(const fs::path& output) {
  std::string name = output.filename();
  if (name.size() > max_name_size)
    name = std::format("{}-{:x}", name.substr(0, max_name_size), digest(name));
  return output.parent_path() / std::format(".{}.millrace", name);
}

StagingDirectory::StagingDirectory(Communicator& communicator, const fs::path& output,
                                   std::string name)
    : path_(get_path_for_output(output)), name_(std::move(name)) {
  try {
    attempt_ = communicator.from_root([&] {
      claim_attempt(communicator);
      return attempt_;
    });
    if (!communicator.is_root()) revalidate_path(get_attempt_directory());
    if (!fs::exists(get_attempt_directory())) {
      throw Error(std::format("rank {} cannot access {}: output must be on a shared file system",
                              communicator.rank(), path_.parent_path().string()));
    }
    communicator.barrier();
  } catch (...) {
    release();
    throw;
  }
}

StagingDirectory::~StagingDirectory() { release(); }

std::string StagingDirectory::get_display_path() const {
  const fs::path relative = path_.lexically_proximate(fs::current_path());
  return relative.native().starts_with("../") ? path_ : relative;
}

void StagingDirectory::check_owned() const {
  if (!is_owned())
    throw Error(
        std::format("another job has taken over {}, or {} was removed", name_, get_display_path()));
}

void StagingDirectory::discard() const noexcept {
  try {
    const auto attempts = list_attempts(path_);
    if (!attempts.empty() && attempts.back() == attempt_ && !has_manifests(path_))
      fs::remove_all(path_);
  } catch (const std::exception&) {
    // The next attempt deletes the remaining files.
  }
}

/// mkdir is atomic on every file system, so only one of two concurrent jobs gets the next number.
void StagingDirectory::claim_attempt(Communicator& communicator) {
  while (true) {
    make_private_directory(path_, name_);
    const auto attempts = list_attempts(path_);
    attempt_ = attempts.empty() ? 0 : attempts.back();
    if (const auto owner =
            attempt_ == 0 ? "" : Lease::find_owner(get_attempt_directory() / lock_name);
        !owner.empty())
      throw Error(std::format("another job is writing {}: {}", name_, owner));
    ++attempt_;
    if (mkdir(get_attempt_directory().c_str(), 0777) == 0) break;
    if (errno != EEXIST && errno != ENOENT) throw_errno("create", name_);
  }
  try {
    lease_.emplace(get_attempt_directory() / lock_name, communicator);
  } catch (...) {
    std::error_code ignored;
    fs::remove_all(get_attempt_directory(), ignored);
    fs::remove(path_, ignored);
    throw;
  }
}

bool StagingDirectory::is_owned() const {
  const auto attempts = list_attempts(path_);
  return lease_ && lease_->is_stored_at(get_attempt_directory() / lock_name) && !attempts.empty() &&
         attempts.back() == attempt_;
}

void StagingDirectory::release() noexcept {
  try {
    if (!lease_ || !is_owned()) return;
    const auto saved = find_latest_checkpoint(path_).manifest;
    if (saved && saved->task_count != 0)
      return remove_obsolete_files(path_, *saved, attempt_, false);
    // The lease is held while the data is deleted. It is then closed, because NFS cannot remove a
    // directory that contains an open file.
    remove_obsolete_files(path_, {}, attempt_, false);
    lease_.reset();
    fs::remove_all(get_attempt_directory());
    fs::remove(path_);
  } catch (const std::exception&) {
    // The next attempt deletes the remaining files.
  }
}

}  // namespace millrace
