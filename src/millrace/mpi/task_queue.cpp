#include "millrace/mpi/task_queue.hpp"

#include "millrace/mpi/communicator.hpp"
#include "millrace/mpi/control_channel.hpp"

namespace millrace {

void TaskQueue::seed_tasks(TaskRange tasks) {
  communicator_.barrier();  // All requests of the previous epoch must have completed.
  ++epoch_;
  local_tasks_ = tasks;
  communicator_.barrier();  // No rank may steal until all have started the epoch.
}

std::optional<std::uint64_t> TaskQueue::acquire_task() {
  const std::vector<int>& victims = control_.get_neighbor_ranks();
  for (auto victim = victims.begin(); local_tasks_.empty(); ++victim) {
    if (victim == victims.end()) {
      end_epoch();
      return std::nullopt;
    }
    steal_tasks(*victim);
  }
  const std::uint64_t task = local_tasks_.begin++;
  communicator_.poll();
  return task;
}

void TaskQueue::steal_tasks(int victim_rank) {
  if (ended_epochs_[victim_rank] == epoch_) return;
  pending_victim_ = victim_rank;
  control_.send_message(victim_rank, ControlChannel::steal_request, {epoch_});
  communicator_.wait_until([&] { return !pending_victim_; });
}

void TaskQueue::end_epoch() {
  ended_epochs_[communicator_.rank()] = epoch_;
  for (const int rank : get_steal_requesters(communicator_.rank(), communicator_.size()))
    control_.send_message(rank, ControlChannel::epoch_end, {epoch_});
}

void TaskQueue::handle_steal_request(int source_rank, std::uint64_t epoch) {
  if (epoch <= ended_epochs_[communicator_.rank()]) return;  // end_epoch() has replied.
  const TaskRange tasks = local_tasks_.split_upper_half();
  control_.send_message(source_rank, ControlChannel::steal_reply, {tasks.begin, tasks.end});
}

void TaskQueue::handle_steal_reply(TaskRange tasks) {
  local_tasks_ = tasks;
  pending_victim_.reset();
}

void TaskQueue::handle_epoch_end(int source_rank, std::uint64_t epoch) {
  ended_epochs_[source_rank] = epoch;
  if (pending_victim_ == source_rank && epoch == epoch_) pending_victim_.reset();
}

}  // namespace millrace
