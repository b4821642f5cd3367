#include "millrace/mpi/schedule.hpp"

#include <algorithm>
#include <utility>

namespace millrace {
namespace {

/// Grants `requests` in the order first + step, first + 2 * step, ... until `limits.total` is
/// exhausted.
template <class Count>
std::vector<int> allocate_round(std::span<const Count> requests, std::size_t first,
                                std::size_t step, RoundLimits limits) {
  std::vector<int> byte_counts(requests.size());
  for (std::size_t i = 0, rank = first; i < requests.size() && limits.total != 0; ++i) {
    rank += step;
    if (rank >= requests.size()) rank -= requests.size();
    const auto byte_count = std::min<std::uint64_t>(static_cast<std::uint64_t>(requests[rank]),
                                                    std::min(limits.per_rank, limits.total));
    byte_counts[rank] = static_cast<int>(byte_count);
    limits.total -= byte_count;
  }
  return byte_counts;
}

}  // namespace

TaskRange TaskRange::split_upper_half() {
  const std::uint64_t middle = begin + (end - begin) / 2;
  return {middle, std::exchange(end, middle)};
}

std::vector<int> get_steal_victims(int rank, int rank_count) {
  std::vector<int> victims;
  for (int step = 1; step < rank_count; step *= 2) victims.push_back((rank + step) % rank_count);
  return victims;
}

std::vector<int> get_steal_requesters(int rank, int rank_count) {
  std::vector<int> requesters = get_steal_victims(0, rank_count);
  for (int& step : requesters) step = (rank - step + rank_count) % rank_count;
  return requesters;
}

std::vector<int> request_round(std::span<const std::uint64_t> remaining_bytes, std::size_t rank,
                               RoundLimits limits) {
  return allocate_round(remaining_bytes, rank, 1, limits);
}

std::vector<int> grant_round(std::span<const int> requests, std::size_t rank, RoundLimits limits) {
  return allocate_round(requests, rank, requests.size() - 1, limits);
}

}  // namespace millrace
