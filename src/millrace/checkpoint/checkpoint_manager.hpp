// Decides when a job writes checkpoints, and resumes it from the last one.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <functional>
#include <optional>
#include <string>

#include "millrace/checkpoint/action_log.hpp"
#include "millrace/checkpoint/recovery_cursor.hpp"
#include "millrace/checkpoint/staging_directory.hpp"
#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/checkpoint/task_phase.hpp"
#include "millrace/mpi/communicator.hpp"
#include "millrace/util/counters.hpp"

namespace millrace {

/// The exit status of a job that resumes if its command is rerun.
inline constexpr int resumable_exit_status = 75;

/// One instance per rank.
///
/// A job is a sequence of *actions*, such as write() or keep(), each of which consists of *phases*.
/// Every attempt runs the program from the start, but skips the phases before the checkpoint and
/// restores each CheckpointedState instead. Within a phase, ranks checkpoint independently; the
/// valid checkpoint is that of the last phase in which all ranks wrote one.
class CheckpointManager : private CheckpointWriter {
 public:
  struct Settings {
    std::chrono::duration<double> interval;
    /// A periodic checkpoint is postponed while checkpointing has taken more than this fraction of
    /// the run time.
    double max_time_fraction;
    JobFingerprint fingerprint;
    LogCallback log_message;
    /// Wraps each checkpoint write, to measure its duration.
    std::function<void(const std::function<void()>&)> measure_save;
  };

  /// Borrows all three. No checkpoint is written before start().
  CheckpointManager(Communicator& communicator, ShuffleContext& shuffle_context,
                    Counters& counters);
  CheckpointManager(const CheckpointManager&) = delete;
  CheckpointManager& operator=(const CheckpointManager&) = delete;
  ~CheckpointManager() override;

  /// Collective: restores the checkpoint in `directory`, which is borrowed, if it is valid for this
  /// job. A null `directory` disables checkpoints.
  void start(const StagingDirectory* directory, Settings settings);
  /// On all ranks: writes no further checkpoints.
  void disable_checkpointing(std::string reason);
  /// Call this when only the commit remains.
  void finish();

  StateRegistry& get_state_registry() { return state_registry_; }
  bool is_checkpointing() const { return disabled_reason_.empty(); }
  std::uint64_t get_attempt() const {
    return directory_ != nullptr ? directory_->get_attempt() : 0;
  }

  /// On any rank: invalidates checkpoints if the file or directory at `path` changes.
  void depend_on_file(const std::string& path);
  /// Collective: like depend_on_file(), for a path that rank 0 reads.
  void depend_on_root_file(const std::string& path);
  /// On all ranks: invalidates the checkpoints of later actions if `bytes` changes.
  void depend_on_value(std::string_view bytes) { action_log_.depend_on_value(bytes); }
  /// Collective: declares that the program is about to reduce a variable that tasks may have
  /// modified. That disables checkpoints, since the variable is not part of them.
  void depend_on_variable(std::string_view variable_description);

  /// Collective: runs an action whose `result`, if any, later actions may read.
  void run_action(const std::function<void()>& run, CheckpointedState* result = nullptr);
  /// Collective: runs an action that modifies the program's variables, which no attempt skips.
  void run_repeated_action(const std::function<void()>& run);
  /// After an action: records this rank's result or, if the action was skipped, restores it.
  void record_or_restore_result(std::string& bytes);

  /// Collective: advances to the next phase, which may read an earlier action's result in `source`.
  /// Returns true if an earlier attempt completed it; otherwise run_phase() must follow.
  bool should_skip_phase(const CheckpointedState* source = nullptr);
  /// Collective: runs this rank's tasks. Throws on all ranks if a signal stops the job.
  void run_phase(const std::function<void(TaskPhase&)>& work);

 private:
  using Clock = std::chrono::steady_clock;

  bool is_stopping() override;
  bool is_checkpoint_due() const override;
  void seal(const TaskProgress& progress, std::uint64_t new_task_count) override;
  void save() override;

  void write_checkpoint();
  void poll_checkpoint();
  void begin_action(bool is_repeated, CheckpointedState* result);
  void end_phase(TaskPhase& phase);
  /// On rank 0, after all ranks have written a checkpoint. Returns its task count, or 0 if it adds
  /// nothing to the restored one.
  std::uint64_t remove_obsolete_checkpoints() const;
  [[noreturn]] void discard_checkpoint_and_fail(std::string_view reason);

  Communicator& communicator_;
  ShuffleContext& shuffle_context_;
  StateRegistry state_registry_;
  ActionLog action_log_;
  RecoveryCursor recovery_cursor_;
  const StagingDirectory* directory_ = nullptr;
  Settings settings_{};
  std::string disabled_reason_ = "the job has not started";
  /// A deferred I/O error, which the other ranks receive at the end of the phase.
  std::string checkpoint_error_;
  /// An exception that occurred during a wait, where it could not be thrown.
  std::exception_ptr deferred_exception_;
  bool has_warned_ = false;
  std::optional<Communicator::PollCallback> poll_callback_;

  bool is_in_repeated_action_ = false;
  bool follows_repeated_action_ = false;

  TaskPhase* phase_ = nullptr;
  bool has_saved_in_phase_ = false;
  TaskProgress sealed_progress_;
  Clock::time_point sealed_at_;
  std::uint64_t local_task_count_ = 0;
  Clock::time_point start_time_ = Clock::now();
  Clock::time_point last_save_ = start_time_;
  /// The total that this rank has spent on checkpoints.
  Clock::duration checkpoint_time_{};
};

}  // namespace millrace
