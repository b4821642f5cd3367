// Makes an output file or directory appear atomically.
#pragma once

#include <sys/types.h>

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/checkpoint/staging_directory.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

struct CommitOptions {
  /// As the user wrote it.
  std::string path;
  /// Otherwise the output is a directory of part files.
  bool is_single_file = false;
  bool overwrite = false;
  /// Set if the job commits another output after this one. If the job is killed in between, this
  /// output is an *orphan*, which a job with the same id may remove without `overwrite`.
  std::optional<std::string> job_id{};
};

/// Owns the staging directory in which an output is built, and commits the output with one rename.
class OutputCommitter {
 public:
  /// Collective. Throws if the path exists, unless it is an earlier output that may be replaced.
  OutputCommitter(Communicator& communicator, CommitOptions options);
  OutputCommitter(const OutputCommitter&) = delete;
  OutputCommitter& operator=(const OutputCommitter&) = delete;
  ~OutputCommitter();

  bool is_single_file() const { return options_.is_single_file; }
  /// The resolved output path.
  const std::filesystem::path& get_target() const { return target_; }
  const StagingDirectory& get_staging_directory() const { return directory_; }

  /// The file or directory that commit_output() renames to the target.
  std::filesystem::path get_staging_path() const {
    return directory_.get_attempt_directory() / "result";
  }
  /// The staged path of part `index` in `subdirectory`. A single file ignores all arguments.
  std::filesystem::path get_part_path(std::size_t index, std::string_view extension,
                                      std::string_view subdirectory = {}) const;

  void set_success_marker(bool has_success_marker) { has_success_marker_ = has_success_marker; }

  /// Links `source` into the staged directory as `name`. An empty `source` gives an empty file.
  void add_file(const std::filesystem::path& source, const std::filesystem::path& name) const;

  bool has_replaced_files() const { return !replaced_files_.empty(); }
  /// Whether the commit, or remove_orphan(), would delete the file or directory at `path`.
  bool is_replaced_file(const std::string& path) const;

  /// Collective. Removes the target if it is an orphan.
  void remove_orphan(Communicator& communicator);

  /// On rank 0, after all parts are synced: writes `report` into a directory, and validates the
  /// target again.
  void prepare_commit(std::string_view report) const;
  /// On rank 0, after prepare_commit().
  void commit_output();
  /// Reverts commit_output() if that created the target. A replaced output is not restored.
  void roll_back_commit() noexcept;

 private:
  using FileId = std::pair<dev_t, ino_t>;

  /// Throws unless the target is absent or may be replaced. Returns the files to be replaced.
  std::set<FileId> check_target() const;
  StagingDirectory claim_directory(Communicator& communicator) const;
  void recover_interrupted_commit() const;
  bool is_target_orphaned() const;
  void rename_to_target(bool replaces_target) const;

  CommitOptions options_;
  bool has_success_marker_ = true;
  bool has_orphan_ = false;
  bool has_created_target_ = false;
  std::filesystem::path target_;
  StagingDirectory directory_;
  std::set<FileId> replaced_files_;
};

/// Returns `path` as an absolute path without symbolic links or a trailing slash.
std::filesystem::path resolve_output_path(const std::string& path);

/// Creates a file with the content `bytes`, and syncs it.
void write_synced_file(const std::filesystem::path& path, std::string_view bytes);

/// Creates a hard link, or a synced copy if that fails. A rename would take `source` from a
/// checkpoint that is still needed if the commit fails. An existing `destination` is unchanged.
void link_or_copy(const std::filesystem::path& source, const std::filesystem::path& destination);

}  // namespace millrace
