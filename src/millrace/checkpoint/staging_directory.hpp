// The hidden directory beside an output, which contains the uncommitted output and the checkpoints.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "millrace/checkpoint/lease.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

/// Each attempt at the job writes only to its own numbered subdirectory. The attempt with the
/// highest number owns the staging directory.
class StagingDirectory {
 public:
  static std::filesystem::path get_path_for_output(const std::filesystem::path& output);

  /// Collective; borrows `communicator`. Throws if a running job is writing `output`. `name` stands
  /// for the output in messages.
  StagingDirectory(Communicator& communicator, const std::filesystem::path& output,
                   std::string name);
  StagingDirectory(const StagingDirectory&) = delete;
  StagingDirectory& operator=(const StagingDirectory&) = delete;
  /// On rank 0, deletes everything except a checkpoint. The other ranks must have stopped writing.
  ~StagingDirectory();

  const std::filesystem::path& path() const { return path_; }
  /// The path for messages, relative to the working directory if it is inside it.
  std::string get_display_path() const;
  /// Starts at 1.
  std::uint64_t get_attempt() const { return attempt_; }
  std::filesystem::path get_attempt_directory() const { return path_ / std::to_string(attempt_); }

  /// On rank 0: throws if the lease has expired and another job has claimed the directory.
  void check_owned() const;

  /// On any rank, even while others write: deletes the directory unless it contains a checkpoint.
  void discard() const noexcept;

 private:
  void claim_attempt(Communicator& communicator);
  bool is_owned() const;
  void release() noexcept;

  std::filesystem::path path_;
  std::string name_;
  std::uint64_t attempt_ = 0;
  std::optional<Lease> lease_;
};

}  // namespace millrace
