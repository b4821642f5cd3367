#include "millrace/runtime/task_scheduler.hpp"

#include "millrace/mpi/task_queue.hpp"

namespace millrace {

bool TaskScheduler::begin_phase(const CheckpointedState* source) const {
  return checkpoint_manager_ == nullptr || !checkpoint_manager_->should_skip_phase(source);
}

void TaskScheduler::run_tasks(const TaskSet& tasks) const {
  if (checkpoint_manager_ != nullptr)
    return checkpoint_manager_->run_phase([&](TaskPhase& phase) { drain_queue(tasks, phase); });
  TaskPhase phase_without_checkpoints;
  drain_queue(tasks, phase_without_checkpoints);
}

void TaskScheduler::drain_queue(const TaskSet& tasks, TaskPhase& phase) const {
  const auto run_task_at = [&](std::uint64_t index) {
    const auto id = tasks.get_task_id(index);
    if (!id) return;
    const Task task(phase, index, *id);
    if (phase.get_restored().is_done(*id)) return tasks.skip_task(task);
    phase.begin_task();
    tasks.run_task(task);
    phase.end_task(id);
  };
  if (tasks.allows_stealing) {
    TaskQueue& queue = communicator_.get_task_queue();
    queue.seed_tasks(tasks.local_indices);
    while (const auto index = queue.acquire_task()) run_task_at(*index);
  } else {
    for (auto index = tasks.local_indices.begin; index < tasks.local_indices.end; ++index)
      run_task_at(index);
  }
}

}  // namespace millrace
