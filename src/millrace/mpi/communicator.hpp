// The ranks of one job, with collective operations that propagate failures instead of hanging.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/mpi/exchange.hpp"
#include "millrace/mpi/progress_tree.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

class TaskQueue;
class Topology;

/// A job's exit status and, if that is not 0, the error message.
struct JobResult {
  int status = 0;
  std::string message;
};

/// Unwinds a rank because another rank has failed. It is not a std::exception, so that a job's
/// handlers do not catch it.
struct PeerFailed {};

/// A *collective* function must be called by all ranks in the same order. Each starts with a
/// barrier that a failed rank also enters, from finish(), so no rank waits forever for a failed
/// one.
class Communicator {
 public:
  /// An MPI communicator; see mpi_handle.hpp.
  struct Handle {
    int fortran_handle;
  };

  /// Is called from poll() and during blocking waits. Its only permitted communication call is
  /// reduce_progress().
  class WaitObserver {
   public:
    using Time = std::chrono::steady_clock::time_point;

    /// Called from each poll(), and repeatedly during a wait.
    virtual void tick(Time now) = 0;
    /// Called after a wait for other ranks.
    virtual void waited(Time begin, Time end) = 0;

   protected:
    ~WaitObserver() = default;
  };

  /// For its lifetime, `callback` runs in each poll() and repeatedly during a long wait. It must
  /// not throw during a wait.
  class PollCallback {
   public:
    /// Borrows `communicator`.
    PollCallback(Communicator& communicator, std::function<void()> callback);
    PollCallback(const PollCallback&) = delete;
    PollCallback& operator=(const PollCallback&) = delete;
    ~PollCallback();

   private:
    Communicator& communicator_;
  };

  /// Collective over MPI_COMM_WORLD or over `parent`, which it duplicates.
  explicit Communicator(std::optional<Handle> parent = std::nullopt);
  ~Communicator();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  Exchange& get_exchange() const;
  TaskQueue& get_task_queue() const;
  Topology& get_topology() const;

  /// Whether MPI's thread level allows further threads, which must not call MPI.
  static bool allows_threads();

  /// For a library that makes its own collective calls. Call barrier() before each of them.
  Handle get_native_handle() const;

  /// Handles control messages; call it about once per millisecond. Throws PeerFailed if another
  /// rank has failed.
  void poll();

  /// Handles control messages until `predicate()` is true. It does not throw PeerFailed.
  void wait_until(const std::function<bool()>& predicate);

  /// Borrows `observer`, which may be null.
  void set_wait_observer(WaitObserver* observer);

  /// Asynchronously notifies all ranks that the job should stop.
  void request_stop();
  bool is_stop_requested() const;

  /// Adds `local` to the latest counters of this rank's children, and sends the sum to its parent
  /// without blocking. If all ranks call it periodically, rank 0 gets a slightly stale job total.
  ProgressCounters reduce_progress(const ProgressCounters& local);

  /// Collective. Throws PeerFailed if another rank has failed.
  void barrier();

  /// Collective: overwrites `bytes`, which has the same size on all ranks, with those of rank 0.
  void broadcast_bytes(std::span<char> bytes);

  /// Collective: returns the `message` of rank 0. The other ranks must pass an empty one.
  std::string broadcast_message(std::string message);

  /// Collective: calls `make` on rank 0 only, and returns its result on all ranks.
  template <class Make>
  auto from_root(Make make) {
    return deserialize<decltype(make())>(broadcast_message(is_root() ? serialize(make()) : ""));
  }

  /// Collective: returns every rank's `item` in rank order on rank 0, and an empty vector
  /// elsewhere.
  template <class T>
  std::vector<T> gather(const T& item) {
    return deserialize_each<T>(gather_messages(serialize(item)));
  }

  /// Collective: sends items[r] to each rank r, and returns the item received from each rank.
  template <class T>
  std::vector<T> all_to_all(const std::vector<T>& items) {
    std::vector<std::string> messages;
    Buffer bytes;
    for (const T& item : items) {
      bytes.clear();
      encode<EncodingMode::unordered>(bytes, item);
      messages.emplace_back(bytes.view());
    }
    return deserialize_each<T>(exchange(messages));
  }

  /// Collective: like all_to_all(), for unencoded bytes.
  std::vector<std::string> exchange(const std::vector<std::string>& messages);

  /// Collective: see Exchange::transfer_streams().
  void exchange(const std::vector<std::uint64_t>& sizes, const Exchange::SendCallback& send,
                const Exchange::ReceiveCallback& receive) const {
    get_exchange().transfer_streams(sizes, send, receive);
  }

  /// Collective: returns every rank's `value`, in rank order.
  std::vector<std::uint64_t> all_gather(std::uint64_t value);

  /// Collective.
  std::uint64_t all_reduce_sum(std::uint64_t value);

  /// Collective: the bitwise or of `make_bits()`, which is called after the barrier.
  unsigned all_reduce_or(const std::function<unsigned()>& make_bits);

  /// The last call on each rank, wherever it succeeded or failed. A rank that caught PeerFailed
  /// passes a default JobResult. Returns on all ranks the result of the lowest failed rank. Returns
  /// nullopt if this rank failed and another is unresponsive; the caller must then abort().
  std::optional<JobResult> finish(const JobResult& local_result);

  /// Terminates all processes immediately.
  [[noreturn]] static void abort(int status);

 private:
  template <class T>
  static std::vector<T> deserialize_each(std::vector<std::string> messages) {
    std::vector<T> items;
    items.reserve(messages.size());
    for (std::string& message : messages) items.push_back(deserialize<T>(std::move(message)));
    return items;
  }

  std::vector<std::string> gather_messages(const std::string& message);

  struct State;
  std::unique_ptr<State> state_;
  int rank_;
  int size_;
};

}  // namespace millrace
