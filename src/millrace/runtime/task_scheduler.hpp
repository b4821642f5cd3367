// Runs the independent tasks of a map phase: input splits, user-defined splits or the segments of a
// persisted dataset.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "millrace/checkpoint/checkpoint_manager.hpp"
#include "millrace/mpi/communicator.hpp"

namespace millrace {

/// The task that a rank is running.
class Task {
 public:
  Task(TaskPhase& phase, std::uint64_t index, std::uint64_t id)
      : phase_(phase), index_(index), id_(id) {}

  /// The index in the queue.
  std::uint64_t get_index() const { return index_; }
  /// The identifier in checkpoints. Unlike the index, it does not depend on the rank count.
  std::uint64_t get_id() const { return id_; }

  /// The last offset that an earlier attempt passed to enter_safepoint(), or 0.
  std::uint64_t get_resume_offset() const { return phase_.get_restored().get_resume_offset(id_); }
  /// Declares that all items before `offset` are processed. It may checkpoint or cancel the task.
  void enter_safepoint(std::uint64_t offset) const { phase_.enter_safepoint_at(id_, offset); }

 private:
  TaskPhase& phase_;
  std::uint64_t index_;
  std::uint64_t id_;
};

/// The tasks of one phase.
struct TaskSet {
  /// The indices that are initially queued on this rank.
  TaskRange local_indices;
  /// False if a task can run only on the rank that queued it. Must be equal on all ranks.
  bool allows_stealing = true;
  /// Maps an index to its task's identifier, or to nullopt if the index has no task.
  std::function<std::optional<std::uint64_t>(std::uint64_t index)> get_task_id =
      [](std::uint64_t index) { return index; };
  std::function<void(const Task&)> run_task;
  /// Called instead of `run_task` if an earlier attempt completed the task.
  std::function<void(const Task&)> skip_task = [](const Task&) {};
};

/// Runs each task on exactly one rank, with work stealing, and with a checkpoint safe point between
/// any two tasks.
class TaskScheduler {
 public:
  /// Borrows both. Without a `checkpoint_manager` there are no safe points and every attempt runs
  /// all tasks, as a preliminary scan requires.
  explicit TaskScheduler(Communicator& communicator,
                         CheckpointManager* checkpoint_manager = nullptr)
      : communicator_(communicator), checkpoint_manager_(checkpoint_manager) {}

  /// Collective: advances to the next phase, which reads the persisted `source` if that is not
  /// null. Returns false if an earlier attempt completed the phase; otherwise call run_tasks().
  [[nodiscard]] bool begin_phase(const CheckpointedState* source = nullptr) const;

  /// Collective. Throws on all ranks if a signal stops the job.
  void run_tasks(const TaskSet& tasks) const;

 private:
  void drain_queue(const TaskSet& tasks, TaskPhase& phase) const;

  Communicator& communicator_;
  CheckpointManager* checkpoint_manager_;
};

}  // namespace millrace
