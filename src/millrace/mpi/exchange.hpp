// Bulk data transfer between ranks, in rounds of bounded size.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/mpi/schedule.hpp"

namespace boost::mpi {
class communicator;  // NOLINT(readability-identifier-naming)
}

namespace millrace {

class Communicator;

/// A part of a Communicator; see Communicator::get_exchange().
class Exchange {
 public:
  using SendCallback = std::function<void(std::size_t destination_rank, std::span<char> buffer)>;
  using ReceiveCallback = std::function<void(std::size_t source_rank, std::string_view bytes)>;

  /// Borrows both.
  Exchange(Communicator& communicator, const boost::mpi::communicator& native);

  /// Limits the bytes between two ranks in one MPI call. Must be the same on all ranks.
  void set_message_limit(std::size_t bytes);
  /// Limits the size of this rank's send buffer, and of its receive buffer.
  void set_buffer_limit(std::size_t bytes);

  /// Collective: streams sizes[r] bytes to each rank r in rounds of MPI_Alltoallv. `send` fills and
  /// `receive` consumes each stream sequentially, in slices of any size.
  void transfer_streams(const std::vector<std::uint64_t>& sizes, const SendCallback& send,
                        const ReceiveCallback& receive);

  /// The total of all calls of transfer_streams().
  std::uint64_t get_sent_bytes() const { return sent_bytes_; }

  /// Collective over `group`: broadcasts from its rank `root` in rounds of MPI_Bcast. It does not
  /// check for failures, so Communicator::barrier() must precede it.
  void broadcast_bytes(const boost::mpi::communicator& group, std::span<char> bytes,
                       int root = 0) const;

 private:
  Communicator& communicator_;
  const boost::mpi::communicator& native_;
  RoundLimits limits_;
  std::uint64_t sent_bytes_ = 0;
};

}  // namespace millrace
