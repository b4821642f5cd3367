#include "millrace/mpi/communicator.hpp"

#include <algorithm>
#include <boost/mpi/collectives/all_gather.hpp>
#include <boost/mpi/collectives/all_reduce.hpp>
#include <boost/mpi/collectives/broadcast.hpp>
#include <boost/mpi/environment.hpp>
#include <boost/serialization/string.hpp>
#include <map>
#include <ranges>
#include <thread>

#include "millrace/mpi/control_channel.hpp"
#include "millrace/mpi/mpi_handle.hpp"
#include "millrace/mpi/task_queue.hpp"
#include "millrace/mpi/topology.hpp"
#include "millrace/os/signals.hpp"

namespace millrace {
namespace {

namespace mpi = boost::mpi;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

}  // namespace

struct Communicator::State {
  State(Communicator& owner, MPI_Comm parent)
      : native(parent, mpi::comm_duplicate),
        control(native),
        exchange(owner, native),
        task_queue(owner, control),
        topology(owner, native) {}

  /// Handles control messages until `is_done(elapsed time)`. A long wait sleeps, because a child
  /// process may need the core.
  template <class IsDone>
  void wait_until(IsDone is_done) {
    const auto start = Clock::now();
    auto now = start;
    for (; !is_done(now - start); now = Clock::now()) {
      if (now - start > 2ms) {
        std::this_thread::sleep_for(std::clamp<Clock::duration>((now - start) / 64, 50us, 1ms));
        run_poll_callbacks();
      }
      control.handle_messages(task_queue);
      if (observer != nullptr) observer->tick(now);
    }
    if (observer != nullptr && now != start) observer->waited(start, now);
  }

  void run_poll_callbacks() const {
    for (const auto& callback : poll_callbacks | std::views::values) callback();
  }

  /// A barrier that also determines the lowest failed rank. Only a failed rank can time out, and
  /// then returns false. The lowest has the shortest timeout, so that only it reports its error.
  bool barrier_with_failure_check(bool has_failed) {
    first_failed_rank = has_failed ? native.rank() : native.size();
    BOOST_MPI_CHECK_RESULT(MPI_Iallreduce, (MPI_IN_PLACE, &first_failed_rank, 1, MPI_INT, MPI_MIN,
                                            native, &barrier_request));
    bool is_complete = false;
    wait_until([&](Clock::duration elapsed) {
      is_complete = test_request(barrier_request);
      return is_complete ||
             (has_failed && elapsed > (control.get_failed_rank() == native.rank() ? 2s : 5s));
    });
    is_failure_agreed = is_complete && first_failed_rank < native.size();
    return is_complete;
  }

  /// Collective: receives all pending control messages, so that no later communicator gets them.
  void drain_control_channel() {
    control.close();
    wait_until([&](Clock::duration) { return control.is_drained(); });
    BOOST_MPI_CHECK_RESULT(MPI_Ibarrier, (native, &barrier_request));
    wait_until([&](Clock::duration) { return test_request(barrier_request); });
  }

  mpi::communicator native;
  ControlChannel control;
  Exchange exchange;
  TaskQueue task_queue;
  Topology topology;
  WaitObserver* observer = nullptr;
  std::map<const PollCallback*, std::function<void()>> poll_callbacks;
  MPI_Request barrier_request = MPI_REQUEST_NULL;
  int first_failed_rank = 0;
  bool is_failure_agreed = false;
};

Communicator::Communicator(std::optional<Handle> parent)
    : state_(std::make_unique<State>(*this, parent ? from_handle(*parent) : MPI_COMM_WORLD)),
      rank_(state_->native.rank()),
      size_(state_->native.size()) {}

Communicator::~Communicator() = default;

Exchange& Communicator::get_exchange() const { return state_->exchange; }

TaskQueue& Communicator::get_task_queue() const { return state_->task_queue; }

Topology& Communicator::get_topology() const { return state_->topology; }

bool Communicator::allows_threads() {
  return mpi::environment::thread_level() != mpi::threading::single;
}

Communicator::Handle Communicator::get_native_handle() const { return to_handle(state_->native); }

void Communicator::poll() {
  throw_if_interrupted();
  if (state_->observer != nullptr) state_->observer->tick(Clock::now());
  if (size_ != 1) state_->control.handle_messages(state_->task_queue);
  if (state_->control.get_failed_rank()) throw PeerFailed();
  state_->run_poll_callbacks();
}

void Communicator::wait_until(const std::function<bool()>& predicate) {
  state_->wait_until([&](Clock::duration) { return predicate(); });
}

Communicator::PollCallback::PollCallback(Communicator& communicator, std::function<void()> callback)
    : communicator_(communicator) {
  communicator_.state_->poll_callbacks.emplace(this, std::move(callback));
}

Communicator::PollCallback::~PollCallback() { communicator_.state_->poll_callbacks.erase(this); }

void Communicator::request_stop() { state_->control.propagate_stop(); }

bool Communicator::is_stop_requested() const { return state_->control.is_stop_requested(); }

void Communicator::set_wait_observer(WaitObserver* observer) { state_->observer = observer; }

ProgressCounters Communicator::reduce_progress(const ProgressCounters& local) {
  return state_->control.reduce_progress(local);
}

void Communicator::barrier() {
  throw_if_interrupted();
  if (!state_->is_failure_agreed) state_->barrier_with_failure_check(false);
  if (state_->is_failure_agreed) throw PeerFailed();
}

void Communicator::broadcast_bytes(std::span<char> bytes) {
  barrier();
  state_->exchange.broadcast_bytes(state_->native, bytes);
}

std::string Communicator::broadcast_message(std::string message) {
  message.resize(all_reduce_sum(message.size()));
  broadcast_bytes(message);
  return message;
}

std::vector<std::string> Communicator::exchange(const std::vector<std::string>& messages) {
  std::vector<std::uint64_t> sizes(messages.size());
  std::ranges::transform(messages, sizes.begin(), &std::string::size);
  std::vector<std::size_t> offsets(messages.size());
  std::vector<std::string> received(messages.size());
  state_->exchange.transfer_streams(
      sizes,
      [&](std::size_t rank, std::span<char> buffer) {
        offsets[rank] += messages[rank].copy(buffer.data(), buffer.size(), offsets[rank]);
      },
      [&](std::size_t rank, std::string_view bytes) { received[rank] += bytes; });
  return received;
}

std::vector<std::string> Communicator::gather_messages(const std::string& message) {
  std::vector<std::string> messages(static_cast<std::size_t>(size_));
  messages.front() = message;
  messages = exchange(messages);
  return is_root() ? messages : std::vector<std::string>();
}

std::uint64_t Communicator::all_reduce_sum(std::uint64_t value) {
  barrier();
  return mpi::all_reduce(state_->native, value, std::plus<std::uint64_t>());  // NOLINT(*-functors)
}

unsigned Communicator::all_reduce_or(const std::function<unsigned()>& make_bits) {
  barrier();
  return mpi::all_reduce(state_->native, make_bits(), mpi::bitwise_or<unsigned>());
}

std::vector<std::uint64_t> Communicator::all_gather(std::uint64_t value) {
  barrier();
  std::vector<std::uint64_t> values;
  mpi::all_gather(state_->native, value, values);
  return values;
}

std::optional<JobResult> Communicator::finish(const JobResult& local_result) {
  State& state = *state_;
  const bool has_failed = local_result.status != 0;
  state.task_queue.clear();
  state.poll_callbacks.clear();
  if (!state.is_failure_agreed) {
    if (has_failed) state.control.propagate_failure(rank_);
    if (!state.barrier_with_failure_check(has_failed)) return std::nullopt;
  }
  state.drain_control_channel();
  if (!state.is_failure_agreed) return JobResult{};
  JobResult result = local_result;
  mpi::broadcast(state.native, result.status, state.first_failed_rank);
  mpi::broadcast(state.native, result.message, state.first_failed_rank);
  return result;
}

void Communicator::abort(int status) {
  mpi::environment::abort(status);
  std::_Exit(status);
}

}  // namespace millrace
