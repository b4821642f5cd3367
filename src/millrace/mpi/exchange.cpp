#include "millrace/mpi/exchange.hpp"

#include <algorithm>
#include <boost/mpi/collectives/all_to_all.hpp>
#include <numeric>

#include "millrace/mpi/communicator.hpp"
#include "millrace/util/tuning.hpp"

namespace millrace {
namespace {

namespace mpi = boost::mpi;

/// Keeps counts and displacements within MPI's `int`.
constexpr std::size_t max_round_bytes = 1024_MiB;

/// The send or the receive arguments of one MPI_Alltoallv.
struct ExchangeBuffer {
  void compute_displacements(std::vector<int> granted_counts) {
    counts = std::move(granted_counts);
    displacements.resize(counts.size());
    std::exclusive_scan(counts.begin(), counts.end(), displacements.begin(), 0);
    bytes.reserve(static_cast<std::size_t>(displacements.back()) +
                  static_cast<std::size_t>(counts.back()) + 1);
  }

  void for_each_slice(const auto& visit) const {
    for (std::size_t rank = 0; rank < counts.size(); ++rank) {
      if (counts[rank] == 0) continue;
      visit(rank,
            std::span(bytes.data() + displacements[rank], static_cast<std::size_t>(counts[rank])));
    }
  }

  std::vector<int> counts;
  std::vector<int> displacements;
  AlignedBuffer bytes;
};

struct RoundCounts {
  std::vector<int> send_counts;
  std::vector<int> receive_counts;
};

/// Senders request and receivers grant, so that each round consists of a few large messages for any
/// distribution of the bytes, and no buffer overflows. Returns nullopt once all ranks are done.
std::optional<RoundCounts> negotiate_round(const mpi::communicator& native,
                                           std::span<const std::uint64_t> remaining_bytes,
                                           RoundLimits limits) {
  constexpr int end_of_stream = -1;
  const auto rank = static_cast<std::size_t>(native.rank());
  std::vector<int> outgoing = request_round(remaining_bytes, rank, limits);
  if (std::ranges::max(outgoing) == 0) std::ranges::fill(outgoing, end_of_stream);
  std::vector<int> incoming;
  mpi::all_to_all(native, outgoing, incoming);
  if (std::ranges::max(incoming) == end_of_stream) return std::nullopt;
  std::ranges::replace(incoming, end_of_stream, 0);
  RoundCounts round{.send_counts = {}, .receive_counts = grant_round(incoming, rank, limits)};
  mpi::all_to_all(native, round.receive_counts, round.send_counts);
  return round;
}

}  // namespace

Exchange::Exchange(Communicator& communicator, const mpi::communicator& native)
    : communicator_(communicator), native_(native), limits_{Tuning{}.round_bytes, 4_MiB} {}

void Exchange::set_message_limit(std::size_t bytes) {
  limits_.per_rank = std::clamp(bytes, 1UZ, max_round_bytes);
}

void Exchange::set_buffer_limit(std::size_t bytes) {
  limits_.total = std::clamp(bytes, 1UZ, max_round_bytes);
}

void Exchange::transfer_streams(const std::vector<std::uint64_t>& sizes, const SendCallback& send,
                                const ReceiveCallback& receive) {
  std::vector<std::uint64_t> remaining_bytes = sizes;
  ExchangeBuffer outgoing;
  ExchangeBuffer incoming;
  communicator_.barrier();
  // After any call that can throw, the next MPI operation is a barrier, which detects the failure.
  for (auto round = negotiate_round(native_, remaining_bytes, limits_); round;) {
    outgoing.compute_displacements(std::move(round->send_counts));
    incoming.compute_displacements(std::move(round->receive_counts));
    outgoing.for_each_slice([&](std::size_t rank, std::span<char> slice) {
      send(rank, slice);
      remaining_bytes[rank] -= slice.size();
      sent_bytes_ += slice.size();
    });
    communicator_.barrier();
    BOOST_MPI_CHECK_RESULT(
        MPI_Alltoallv, (outgoing.bytes.data(), outgoing.counts.data(),
                        outgoing.displacements.data(), MPI_BYTE, incoming.bytes.data(),
                        incoming.counts.data(), incoming.displacements.data(), MPI_BYTE, native_));
    round = negotiate_round(native_, remaining_bytes, limits_);
    incoming.for_each_slice([&](std::size_t rank, std::span<char> slice) {
      receive(rank, {slice.data(), slice.size()});
    });
  }
}

void Exchange::broadcast_bytes(const mpi::communicator& group, std::span<char> bytes,
                               int root) const {
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), limits_.per_rank);
    BOOST_MPI_CHECK_RESULT(MPI_Bcast,
                           (bytes.data(), static_cast<int>(count), MPI_BYTE, root, group));
    bytes = bytes.subspan(count);
  }
}

}  // namespace millrace
