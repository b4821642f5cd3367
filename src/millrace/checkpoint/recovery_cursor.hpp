// Tracks a resumed job's position relative to its checkpoint.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "millrace/checkpoint/action_log.hpp"
#include "millrace/checkpoint/segment_store.hpp"
#include "millrace/checkpoint/staging_directory.hpp"
#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

/// Receives a message for the user, and whether it is a warning. Only rank 0 prints it.
using LogCallback = std::function<void(const std::string&, bool)>;

/// Until the job reaches the checkpointed phase, it decides which phases to skip, and restores
/// their counters and results.
class RecoveryCursor {
 public:
  /// Borrows all four.
  RecoveryCursor(Communicator& communicator, ShuffleContext& shuffle_context,
                 StateRegistry& state_registry, ActionLog& action_log);

  /// Collective: restores the checkpoint in `directory`, which is borrowed, if it matches `job`.
  void start(const StagingDirectory& directory, const JobFingerprint& job, LogCallback log_message);
  /// Empty if there is no checkpoint, or once the job has diverged from it.
  const std::optional<CheckpointManifest>& get_restored() const { return restored_; }

  /// Collective, after ActionLog::begin_action(). `result` is the state that the action fills, or
  /// null.
  void begin_action(CheckpointedState* result);
  void end_action() { first_state_id_of_action_ = state_registry_.get_next_id(); }
  bool has_skipped() const { return has_skipped_; }

  /// The result of the current action on this rank, if the checkpoint is from a later action.
  std::optional<std::string> restore_result();
  /// Adds that result to future checkpoints.
  void record_result(std::string_view bytes);

  void begin_phase() { ++phase_; }
  /// The number of the current phase, starting at 1.
  std::uint64_t get_phase() const { return phase_; }
  /// Whether the current phase precedes the checkpointed one, or is that one.
  bool is_before_checkpoint() const { return restored_ && phase_ < restored_->phase; }
  bool is_at_checkpoint() const { return restored_ && phase_ == restored_->phase; }
  bool should_skip_phase() const { return is_before_checkpoint() && !reruns_action_; }

 private:
  void validate_action_sequence();

  Communicator& communicator_;
  StateRegistry& state_registry_;
  ActionLog& action_log_;
  /// On rank 0: the result of each action.
  SegmentStore results_;
  const StagingDirectory* directory_ = nullptr;
  LogCallback log_message_;

  std::optional<CheckpointManifest> restored_;
  std::vector<bool> must_rerun_;
  std::map<std::uint64_t, std::vector<Run>> restored_results_;
  std::uint64_t first_state_id_of_action_ = state_registry_.get_next_id();
  std::uint64_t phase_ = 0;
  bool has_skipped_ = false;
  bool reruns_action_ = false;
};

}  // namespace millrace
