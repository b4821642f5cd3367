// Asynchronous point-to-point messages: work stealing, progress, and stop and failure
// notifications. It is private to mpi/, because it includes MPI's headers.
#pragma once

#include <array>
#include <boost/mpi/communicator.hpp>
#include <cstdint>
#include <list>
#include <optional>
#include <vector>

#include "millrace/mpi/progress_tree.hpp"

namespace millrace {

class TaskQueue;

/// Whether the non-blocking `request` has completed.
bool test_request(MPI_Request& request);

/// Makes progress only inside handle_messages().
class ControlChannel {
 public:
  enum Tag : int { steal_request, steal_reply, epoch_end, progress, stop, failure };
  using Payload = std::array<std::uint64_t, 4>;

  /// Collective: duplicates `parent`.
  explicit ControlChannel(const boost::mpi::communicator& parent);

  /// Does not block.
  void send_message(int rank, Tag tag, Payload payload);
  /// Handles the messages that have arrived, and passes those about tasks to `task_queue`.
  void handle_messages(TaskQueue& task_queue);

  /// The ranks that this one notifies and steals from.
  const std::vector<int>& get_neighbor_ranks() const { return neighbor_ranks_; }

  /// The lowest rank that is known to have failed.
  std::optional<int> get_failed_rank() const { return failed_rank_; }
  void propagate_failure(int rank);

  bool is_stop_requested() const { return is_stop_requested_; }
  void propagate_stop();

  /// See Communicator::reduce_progress().
  ProgressCounters reduce_progress(const ProgressCounters& local);

  /// Stops forwarding notifications and progress, so that the channel can be drained.
  void close() { is_closed_ = true; }
  /// Whether every message that this rank sent has been received.
  bool is_drained() const { return pending_sends_.empty(); }

 private:
  struct PendingSend {
    Tag tag;
    Payload payload;
    MPI_Request request;
  };

  boost::mpi::communicator native_;
  std::vector<int> neighbor_ranks_;
  std::list<PendingSend> pending_sends_;
  ProgressTree progress_tree_;
  std::optional<int> failed_rank_;
  bool is_stop_requested_ = false;
  bool is_closed_ = false;
};

}  // namespace millrace
