#include "millrace/mpi/control_channel.hpp"

#include <algorithm>
#include <utility>

#include "millrace/mpi/task_queue.hpp"

namespace millrace {

bool test_request(MPI_Request& request) {
  int is_complete = 0;
  BOOST_MPI_CHECK_RESULT(MPI_Test, (&request, &is_complete, MPI_STATUS_IGNORE));
  return is_complete != 0;
}

ControlChannel::ControlChannel(const boost::mpi::communicator& parent)
    : native_(parent, boost::mpi::comm_duplicate),
      neighbor_ranks_(get_steal_victims(parent.rank(), parent.size())) {}

void ControlChannel::send_message(int rank, Tag tag, Payload payload) {
  PendingSend& send = pending_sends_.emplace_back(PendingSend{tag, payload, MPI_REQUEST_NULL});
  BOOST_MPI_CHECK_RESULT(MPI_Issend, (send.payload.data(), std::tuple_size_v<Payload>, MPI_UINT64_T,
                                      rank, tag, native_, &send.request));
}

void ControlChannel::handle_messages(TaskQueue& task_queue) {
  while (const auto message = native_.iprobe()) {
    const int source_rank = message->source();
    Payload payload{};
    native_.recv(source_rank, message->tag(), payload.data(), payload.size());
    switch (static_cast<Tag>(message->tag())) {
      case steal_request:
        task_queue.handle_steal_request(source_rank, payload[0]);
        break;
      case steal_reply:
        task_queue.handle_steal_reply({payload[0], payload[1]});
        // The caller must start a task first; otherwise two idle ranks could steal it in turn.
        return;
      case epoch_end:
        task_queue.handle_epoch_end(source_rank, payload[0]);
        break;
      case progress:
        progress_tree_.update_child(source_rank, {payload[0], payload[1], payload[2], payload[3]});
        break;
      case stop:
        propagate_stop();
        break;
      case failure:
        propagate_failure(static_cast<int>(payload[0]));
        break;
    }
  }
  pending_sends_.remove_if([](PendingSend& send) { return test_request(send.request); });
}

void ControlChannel::propagate_failure(int rank) {
  if (is_closed_ || (failed_rank_ && *failed_rank_ <= rank)) return;
  failed_rank_ = rank;
  for (const int neighbor : neighbor_ranks_)
    send_message(neighbor, failure, {static_cast<std::uint64_t>(rank)});
}

void ControlChannel::propagate_stop() {
  if (is_closed_ || std::exchange(is_stop_requested_, true)) return;
  for (const int neighbor : neighbor_ranks_) send_message(neighbor, stop, {});
}

ProgressCounters ControlChannel::reduce_progress(const ProgressCounters& local) {
  const ProgressCounters sum = progress_tree_.add_children(local);
  // At most one update is in flight, so that a parent that is busy in user code has no backlog.
  const bool is_in_flight = std::ranges::contains(pending_sends_, progress, &PendingSend::tag);
  if (native_.rank() != 0 && !is_in_flight && !is_closed_) {
    send_message(ProgressTree::get_parent(native_.rank()), progress,
                 {sum.phase_id, sum.total, sum.done, sum.restored});
  }
  return sum;
}

}  // namespace millrace
