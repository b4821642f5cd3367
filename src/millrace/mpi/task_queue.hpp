// A distributed work-stealing queue of task indices.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "millrace/mpi/schedule.hpp"

namespace millrace {

class Communicator;
class ControlChannel;

/// A part of a Communicator; see Communicator::get_task_queue(). Each seed_tasks() starts an epoch.
class TaskQueue {
 public:
  /// Borrows both.
  TaskQueue(Communicator& communicator, ControlChannel& control)
      : communicator_(communicator), control_(control) {}

  /// Collective: starts an epoch in which this rank initially owns `tasks`.
  void seed_tasks(TaskRange tasks);

  /// Returns the next local task or, if there is none, steals the upper half of another rank's.
  /// Each task is returned exactly once. Every rank must call this until it returns nullopt.
  std::optional<std::uint64_t> acquire_task();

  /// Drops the local tasks, so that no rank steals them after a failure.
  void clear() { local_tasks_ = {}; }

  // The handlers that ControlChannel calls.
  void handle_steal_request(int source_rank, std::uint64_t epoch);
  void handle_steal_reply(TaskRange tasks);
  void handle_epoch_end(int source_rank, std::uint64_t epoch);

 private:
  void steal_tasks(int victim_rank);
  /// Rejects all further requests of this epoch in advance, so that no rank waits for a reply while
  /// this one sorts.
  void end_epoch();

  Communicator& communicator_;
  ControlChannel& control_;
  TaskRange local_tasks_;
  std::uint64_t epoch_ = 0;
  /// By rank, this one included: the last epoch that it is known to have ended.
  std::map<int, std::uint64_t> ended_epochs_;
  /// The rank whose reply is outstanding.
  std::optional<int> pending_victim_;
};

}  // namespace millrace
