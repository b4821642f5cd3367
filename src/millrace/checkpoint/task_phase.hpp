// Selects the safe points at which a rank writes a checkpoint or stops.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "millrace/checkpoint/task_progress.hpp"

namespace millrace {

/// The part of CheckpointManager that a TaskPhase calls.
class CheckpointWriter {
 public:
  virtual ~CheckpointWriter() = default;

  virtual bool is_stopping() = 0;
  virtual bool is_checkpoint_due() const = 0;
  /// Freezes the current state, which covers `new_task_count` more tasks than at the previous call.
  virtual void seal(const TaskProgress& progress, std::uint64_t new_task_count) = 0;
  /// Writes the state as of the last seal(). It does not throw.
  virtual void save() = 0;
};

/// One rank's view of a phase of independent tasks, such as mapping splits. Nothing here
/// communicates.
class TaskPhase {
 public:
  /// Unwinds a rank that stops. It is not a std::exception, so that a job's handlers do not catch
  /// it.
  struct TaskCancelled {};

  /// A phase without checkpoints or cancellation.
  TaskPhase() = default;
  TaskPhase(CheckpointWriter& writer, TaskProgress restored);

  bool is_checkpointed() const { return writer_ != nullptr; }
  /// The progress of earlier attempts.
  const TaskProgress& get_restored() const { return restored_; }

  /// A safe point: it may write a checkpoint, and may throw TaskCancelled.
  void begin_task();
  void end_task(std::optional<std::uint64_t> task = std::nullopt);

  /// A safe point within a task.
  void enter_safepoint();
  /// The same, for a task that would resume at `offset`.
  void enter_safepoint_at(std::uint64_t task, std::uint64_t offset);

  /// A loop decrements this counter for each key. At 0, which is reached about once per
  /// millisecond, it calls reset_poll_countdown() and, if possible, enter_safepoint().
  std::uint32_t& get_poll_countdown() { return poll_countdown_; }
  void reset_poll_countdown();

  /// Declares that the state at the start of the phase is being freed, so that checkpoints require
  /// a safe point.
  void release_initial_state() { has_initial_state_ = false; }
  /// Declares that the task makes collective calls, so it must complete even if the job is
  /// stopping.
  void forbid_cancellation() { is_cancellable_ = false; }

  /// Call this frequently, and during waits. It throws TaskCancelled only within a task.
  void poll_checkpoint();

  /// Writes a checkpoint if there is progress that the last one does not cover.
  void checkpoint_pending_work();

 private:
  using Clock = std::chrono::steady_clock;

  CheckpointWriter* writer_ = nullptr;
  TaskProgress restored_;
  TaskProgress local_progress_;
  std::uint64_t new_task_count_ = 0;
  bool has_partial_task_ = false;
  bool is_in_task_ = false;
  bool has_saved_ = false;
  bool has_initial_state_ = true;
  bool is_cancellable_ = true;
  Clock::time_point last_safepoint_time_ = Clock::now();
  std::optional<Clock::time_point> request_time_;
  Clock::time_point last_poll_time_ = last_safepoint_time_;
  std::uint32_t poll_stride_ = 1;
  std::uint32_t poll_countdown_ = 1;
};

}  // namespace millrace
