#include "millrace/commit/output_committer.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <format>
#include <limits>
#include <optional>

#include "millrace/checkpoint/manifest.hpp"
#include "millrace/commit/added_files_manifest.hpp"
#include "millrace/io/output_directory.hpp"
#include "millrace/os/file.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

namespace fs = std::filesystem;

/// Collective. The other ranks resolve `path` only after rank 0 has created its parent directories,
/// so that no NFS client caches their absence.
fs::path prepare_target(Communicator& communicator, const std::string& path) {
  if (path.empty()) throw UsageError("the output path (-o) is empty");
  fs::path target;
  communicator.from_root([&] {
    target = resolve_output_path(path);
    std::error_code reported_by_staging_directory;
    fs::create_directories(target.parent_path(), reported_by_staging_directory);
    return Nothing();
  });
  return communicator.is_root() ? target : resolve_output_path(path);
}

std::optional<std::pair<dev_t, ino_t>> get_file_id(const fs::path& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

std::string format_inode(const fs::path& path) {
  const auto id = get_file_id(path);
  return id ? std::to_string(id->second) : "none";
}

/// Whether `entry` is a part, the report or the success marker of `output_directory`.
bool is_standard_file(const fs::directory_entry& entry, const fs::path& output_directory) {
  const std::string name = entry.path().filename();
  return entry.is_regular_file() && entry.path().parent_path() == output_directory &&
         (name.starts_with(part_prefix) || name == success_name || name == report_name);
}

std::string get_manifest_path(const fs::path& path, const fs::path& output_directory) {
  return printable(path.lexically_relative(output_directory).native());
}

/// Returns the part with the fewest permission bits, else the report, else an empty path.
fs::path find_most_private_part(const fs::path& output_directory) {
  fs::path result;
  int fewest_bits = std::numeric_limits<int>::max();
  for (const auto& entry : fs::recursive_directory_iterator(output_directory)) {
    if (!entry.is_regular_file() || !entry.path().filename().native().starts_with(part_prefix))
      continue;
    const int bit_count = std::popcount(static_cast<unsigned>(entry.status().permissions()));
    if (bit_count >= fewest_bits) continue;
    fewest_bits = bit_count;
    result = entry;
  }
  if (result.empty() && fs::exists(output_directory / report_name))
    return output_directory / report_name;
  return result;
}

/// Gives each path in `new_output` the permissions of the same path in `old_output`. A file with no
/// counterpart gets those of the most private part, and a directory those of `old_output`.
void copy_output_permissions(const fs::path& old_output, const fs::path& new_output) {
  if (fs::is_directory(new_output)) {
    const fs::path default_file = find_most_private_part(old_output);
    for (const auto& entry : fs::recursive_directory_iterator(new_output)) {
      fs::path source = old_output / entry.path().lexically_relative(new_output);
      if (std::error_code missing; fs::status(source, missing).type() != entry.status().type())
        source = entry.is_directory() ? old_output : default_file;
      if (!source.empty()) copy_permissions(source, entry);
    }
  }
  copy_permissions(old_output, new_output);
}

/// Identifies the version of the output at `path` and the job that wrote it. A rename changes
/// neither the inode nor the modification time of a file.
std::string format_rollback_record(const fs::path& path, std::string_view job_id) {
  const auto modification_time =
      fs::is_regular_file(path) ? fs::last_write_time(path).time_since_epoch().count() : 0;
  return std::format("{} {} {}", format_inode(path), modification_time, job_id);
}

bool has_content(const fs::path& path, std::string_view expected) {
  return fs::exists(path) && File::open(path).read_all() == expected;
}

// Entries of an attempt's directory.
/// The previous output, while it is being replaced without RENAME_EXCHANGE.
constexpr std::string_view backup_name = "replaced";
/// The inode of the new output, if the staging directory has checkpoints.
constexpr std::string_view commit_record_name = "published";
/// See format_rollback_record().
constexpr std::string_view rollback_record_name = "rollback";
/// An output of an earlier attempt that was rolled back.
constexpr std::string_view orphan_name = "orphan";

}  // namespace

fs::path resolve_output_path(const std::string& path) {
  revalidate_path(path);
  const fs::path resolved = fs::weakly_canonical(fs::absolute(path));
  return resolved.has_filename() ? resolved : resolved.parent_path();
}

void write_synced_file(const fs::path& path, std::string_view bytes) {
  const File file = File::open_for_writing(path);
  file.write(bytes);
  if (!bytes.empty()) file.sync();
}

void link_or_copy(const fs::path& source, const fs::path& destination) {
  if (link(source.c_str(), destination.c_str()) == 0 || errno == EEXIST) return;
  fs::copy_file(source, destination, fs::copy_options::skip_existing);
  File::open(destination).sync();
}

OutputCommitter::OutputCommitter(Communicator& communicator, CommitOptions options)
    : options_(std::move(options)),
      target_(prepare_target(communicator, options_.path)),
      directory_(claim_directory(communicator)) {
  has_orphan_ = communicator.from_root([&] {
    recover_interrupted_commit();
    if (!is_single_file()) fs::create_directory(get_staging_path());
    return is_target_orphaned();
  });
  replaced_files_ = check_target();
}

// Otherwise this node's NFS client would hide the output from the next job for up to a minute.
OutputCommitter::~OutputCommitter() { revalidate_path(target_); }

fs::path OutputCommitter::get_part_path(std::size_t index, std::string_view extension,
                                        std::string_view subdirectory) const {
  if (is_single_file()) return get_staging_path();
  return get_staging_path() / subdirectory /
         std::format("{}{:05}{}", part_prefix, index, extension);
}

void OutputCommitter::add_file(const fs::path& source, const fs::path& name) const {
  const fs::path destination = get_staging_path() / name;
  fs::create_directories(destination.parent_path());
  if (source.empty()) return write_synced_file(destination, "");
  link_or_copy(source, destination);
}

bool OutputCommitter::is_replaced_file(const std::string& path) const {
  const auto id = get_file_id(path);
  return id && replaced_files_.contains(*id);
}

void OutputCommitter::remove_orphan(Communicator& communicator) {
  if (!std::exchange(has_orphan_, false)) return;
  replaced_files_.clear();
  communicator.barrier();
  if (!communicator.is_root()) return;
  fs::rename(target_, directory_.get_attempt_directory() / orphan_name);
  fs::remove_all(directory_.get_attempt_directory() / orphan_name);
}

void OutputCommitter::prepare_commit(std::string_view report) const {
  const fs::path staging_path = get_staging_path();
  if (!is_single_file()) {
    OutputManifest manifest{.added_paths = {}, .has_success_marker = has_success_marker_};
    for (const auto& entry : fs::recursive_directory_iterator(staging_path)) {
      if (!is_standard_file(entry, staging_path))
        manifest.added_paths.insert(get_manifest_path(entry, staging_path));
      if (entry.is_directory()) File::open(entry.path()).sync();
    }
    write_synced_file(staging_path / report_name, manifest.append_to(report));
    if (has_success_marker_) write_synced_file(staging_path / success_name, "");
  }
  File::open(staging_path).sync();
  directory_.check_owned();
  revalidate_path(target_);
  if (!check_target().empty()) {
    copy_output_permissions(target_, staging_path);
  } else if (options_.job_id) {
    write_synced_file(directory_.get_attempt_directory() / rollback_record_name,
                      format_rollback_record(staging_path, *options_.job_id));
    File::open(directory_.get_attempt_directory()).sync();
  }
}

void OutputCommitter::commit_output() {
  const bool has_checkpoints = has_manifests(directory_.path());
  if (has_checkpoints)
    write_synced_file(directory_.get_attempt_directory() / commit_record_name,
                      format_inode(get_staging_path()));
  const bool replaces_target = options_.overwrite && fs::exists(target_);
  rename_to_target(replaces_target);
  has_created_target_ = !replaces_target;
  File::open(target_.parent_path()).sync();
  if (has_checkpoints) remove_manifests(directory_.path());
}

void OutputCommitter::roll_back_commit() noexcept {
  std::error_code ignored;
  if (std::exchange(has_created_target_, false)) fs::rename(target_, get_staging_path(), ignored);
}

std::set<OutputCommitter::FileId> OutputCommitter::check_target() const {
  const auto id = get_file_id(target_);
  if (!id) return {};
  if (!options_.overwrite && !has_orphan_)
    throw Error(std::format("{} exists; add --overwrite to replace it", options_.path));
  const auto reject_target = [&](std::string_view reason) {
    throw Error(std::format("cannot overwrite {}, which is not an earlier result: {}",
                            options_.path, reason));
  };
  std::set<FileId> files{*id};
  if (is_single_file()) {
    if (!fs::is_regular_file(target_)) reject_target("it is not a file");
    return files;
  }
  if (!fs::is_directory(target_)) reject_target("it is not a directory");
  // Moving a directory to another parent needs write permission on it.
  if (access(target_.c_str(), W_OK) != 0) throw_errno("overwrite", options_.path);
  std::optional<OutputManifest> manifest;
  const auto get_manifest = [&]() -> const OutputManifest& {
    if (!manifest) manifest = OutputManifest::read_from(target_);
    return *manifest;
  };
  for (const auto& entry : fs::recursive_directory_iterator(target_)) {
    if (!is_standard_file(entry, target_)) {
      const std::string path = get_manifest_path(entry, target_);
      if (!get_manifest().added_paths.contains(path)) reject_target("it contains " + path);
    }
    files.insert(get_file_id(entry).value_or(*id));
  }
  if (files.size() > 1 && !fs::exists(target_ / success_name) && get_manifest().has_success_marker)
    reject_target("it has no _SUCCESS");
  return files;
}

StagingDirectory OutputCommitter::claim_directory(Communicator& communicator) const {
  // Without a staging directory there is nothing to recover, so reject the target before creating
  // one.
  if (communicator.is_root() && !get_file_id(StagingDirectory::get_path_for_output(target_)))
    check_target();
  return {communicator, target_, options_.path};
}

/// Restores the backup if `target_` is missing, and deletes the checkpoints if the rename
/// completed.
void OutputCommitter::recover_interrupted_commit() const {
  for (const std::uint64_t attempt : list_attempts(directory_.path())) {
    const fs::path directory = directory_.path() / std::to_string(attempt);
    if (fs::exists(directory / backup_name) && !fs::exists(target_))
      fs::rename(directory / backup_name, target_);
    if (has_content(directory / commit_record_name, format_inode(target_)))
      remove_manifests(directory_.path());
  }
}

bool OutputCommitter::is_target_orphaned() const {
  if (options_.overwrite || !options_.job_id || !fs::exists(target_)) return false;
  const std::string record = format_rollback_record(target_, *options_.job_id);
  return std::ranges::any_of(list_attempts(directory_.path()), [&](std::uint64_t attempt) {
    return has_content(directory_.path() / std::to_string(attempt) / rollback_record_name, record);
  });
}

void OutputCommitter::rename_to_target(bool replaces_target) const {
  if (renameat2(AT_FDCWD, get_staging_path().c_str(), AT_FDCWD, target_.c_str(),
                replaces_target ? RENAME_EXCHANGE : RENAME_NOREPLACE) == 0)
    return;
  if (errno != EINVAL && errno != ENOSYS) throw_errno("create", options_.path);

  // NFS and Lustre support only rename(2), which cannot replace a non-empty directory.
  const fs::path backup_path = directory_.get_attempt_directory() / backup_name;
  const bool needs_backup = replaces_target && !is_single_file();
  if (needs_backup) fs::rename(target_, backup_path);
  try {
    fs::rename(get_staging_path(), target_);
  } catch (...) {
    if (needs_backup) fs::rename(backup_path, target_);
    throw;
  }
}

}  // namespace millrace
