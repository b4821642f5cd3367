// The routing decisions of work stealing and of the all-to-all exchange. Nothing here communicates.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace millrace {

/// The task indices [begin, end).
struct TaskRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  bool empty() const { return begin == end; }

  /// Removes and returns the upper half, rounded up.
  TaskRange split_upper_half();
};

/// The ranks at distances 1, 2, 4, ... A rank steals only from these, and notifies only these of a
/// stop or a failure, so no rank is a bottleneck and a notification reaches all ranks in O(log
/// rank_count) hops.
std::vector<int> get_steal_victims(int rank, int rank_count);

/// The ranks that have `rank` among their victims.
std::vector<int> get_steal_requesters(int rank, int rank_count);

/// The maximum bytes that one rank sends, or receives, in one round of an exchange.
struct RoundLimits {
  std::size_t per_rank = 0;
  /// Less than 2^31, the limit of MPI's counts and displacements.
  std::size_t total = 0;
};

/// The bytes that `rank` requests to send to each rank in the next round. It starts with rank + 1,
/// so that the senders prefer different receivers.
std::vector<int> request_round(std::span<const std::uint64_t> remaining_bytes, std::size_t rank,
                               RoundLimits limits);

/// The bytes that `rank` grants to each sender. It starts with rank - 1, whose first preference it
/// is.
std::vector<int> grant_round(std::span<const int> requests, std::size_t rank, RoundLimits limits);

}  // namespace millrace
