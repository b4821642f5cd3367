// Drives the code that plans, splits and schedules with far more ranks than a test can start.
// Each test prints the metric that it bounds.
#include <numeric>
#include <queue>

#include "millrace/io/split_plan.hpp"
#include "millrace/mpi/schedule.hpp"
#include "millrace/shuffle/splitters.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t simulated_rank_count = 200;
#else
constexpr std::size_t simulated_rank_count = 10'000;
#endif

double print_metric(std::string_view name, double value) {
  std::print("{} ranks: {}: {:.3f}\n", simulated_rank_count, name, value);
  return value;
}

/// Simulates work stealing among the ranks. Time is measured in bytes mapped.
struct MapPhase {
  explicit MapPhase(const SplitPlan& plan, double rank_0_slowdown) {
    std::vector<TaskRange> local;
    std::priority_queue<std::pair<double, std::size_t>> idle;
    for (std::size_t rank = 0; rank < simulated_rank_count; ++rank) {
      local.push_back(plan.get_initial_range(static_cast<int>(rank), simulated_rank_count));
      idle.emplace(0, rank);
    }
    for (; !idle.empty(); idle.pop()) {
      const auto [minus_now, rank] = idle.top();
      if (local[rank].empty()) local[rank] = steal_tasks(local, rank);
      if (local[rank].empty()) continue;
      const Split split = plan[local[rank].begin++];
      mapped += split.end - split.begin;
      const auto time = static_cast<double>(split.end - split.begin + 1);
      const double done = time * (rank == 0 ? rank_0_slowdown : 1) - minus_now;
      duration = std::max(duration, done);
      idle.emplace(-done, rank);
    }
  }

  TaskRange steal_tasks(std::vector<TaskRange>& local, std::size_t rank) {
    for (const int victim : get_steal_victims(static_cast<int>(rank), simulated_rank_count)) {
      ++requests[static_cast<std::size_t>(victim)];
      const TaskRange half = local[static_cast<std::size_t>(victim)].split_upper_half();
      if (!half.empty()) return half;
    }
    return {};
  }

  std::uint64_t mapped = 0;
  double duration = 0;
  std::vector<int> requests = std::vector<int>(simulated_rank_count);
};

TEST(ManyRanks, BalanceAMillionFilesWithOneHugeFileAndOneSlowRank) {
  Random random(1);
  std::vector<std::uint64_t> sizes(100 * simulated_rank_count);
  for (std::uint64_t& size : sizes) size = random.scale(64_MiB);
  sizes[sizes.size() / 3] = simulated_rank_count * 1024_MiB;
  const PackedFiles files(sizes);
  const MapPhase phase(SplitPlan(files.list(), 0), 10);
  const std::uint64_t total = std::reduce(sizes.begin(), sizes.end());
  EXPECT_EQ(phase.mapped, total);
  EXPECT_LT(print_metric("map time / ideal",
                         phase.duration * simulated_rank_count / static_cast<double>(total)),
            1.2);
  EXPECT_LT(print_metric("most requests to one rank", std::ranges::max(phase.requests)), 200);
}

/// Returns a rank's samples of keys that are uniform over 64 bits. They are independent, which is a
/// worse case than the stratified samples of sorted runs.
std::vector<Sample> generate_samples(std::size_t rank) {
  Random random(rank * 0x2545F4914F6CDD1D);
  std::vector<Sample> samples(samples_per_rank);
  for (Sample& sample : samples)
    sample = {{std::string(as_bytes_view(std::byteswap(random.bits()))), {}}, 1000};
  sort_samples(samples);
  return samples;
}

TEST(ManyRanks, ComputeBalancedRangesWithBoundedSamplesPerRank) {
  std::vector<std::vector<Sample>> local(simulated_rank_count);
  std::vector<Sample> coarse;
  for (std::size_t rank = 0; rank < simulated_rank_count; ++rank) {
    local[rank] = generate_samples(rank);
    std::ranges::move(thin_samples(local[rank], coarse_samples_per_rank, rank),
                      std::back_inserter(coarse));
  }
  EXPECT_LE(coarse.size(), coarse_samples_per_rank * simulated_rank_count);
  const std::vector<Splitter> owners = choose_splitters(std::move(coarse), simulated_rank_count);

  std::vector<std::vector<Sample>> received(simulated_rank_count);
  for (std::vector<Sample>& samples : local)
    for (Sample& sample : std::exchange(samples, {}))
      received[find_range(sample.position, owners)].push_back(std::move(sample));

  std::vector<RangeStart> starts;
  std::uint64_t preceding_weight = 0;
  std::size_t max_sample_count = 0;
  for (std::vector<Sample>& samples : received) {
    sort_samples(samples);
    std::ranges::move(
        find_range_starts(samples, preceding_weight, simulated_rank_count * samples_per_rank * 1000,
                          simulated_rank_count),
        std::back_inserter(starts));
    preceding_weight += get_total_weight(samples);
    max_sample_count = std::max(max_sample_count, std::exchange(samples, {}).size());
  }
  EXPECT_LT(print_metric("most samples on one rank", static_cast<double>(max_sample_count)),
            8 * samples_per_rank);
  EXPECT_LE(starts.size(), 2 * simulated_rank_count);

  std::vector<double> edges;
  for (const Splitter& splitter : to_splitters(std::move(starts)))
    edges.push_back(static_cast<double>(std::byteswap(load<std::uint64_t>(splitter.key.data()))));
  edges.push_back(0x1p64);
  EXPECT_EQ(edges.size(), simulated_rank_count);
  std::adjacent_difference(edges.begin(), edges.end(), edges.begin());
  EXPECT_LT(
      print_metric("largest range / mean", std::ranges::max(edges) * simulated_rank_count / 0x1p64),
      1.2);
}

constexpr RoundLimits limits{.per_rank = 1_MiB, .total = 4_MiB};

// The ranks are symmetric, so rank 0 represents each: rank -d requests from rank 0 what rank 0
// requests from rank d.
TEST(ManyRanks, FillEveryRoundOfAnEvenExchange) {
  std::vector<std::uint64_t> remaining_bytes(simulated_rank_count, 100_KiB);
  remaining_bytes[0] = 0;
  std::size_t rounds = 0;
  for (std::uint64_t total = (simulated_rank_count - 1) * 100_KiB; total != 0; ++rounds) {
    std::vector<int> requests = request_round(remaining_bytes, 0, limits);
    std::reverse(requests.begin() + 1, requests.end());
    const std::vector<int> grants = grant_round(requests, 0, limits);
    const auto granted = static_cast<std::uint64_t>(std::reduce(grants.begin(), grants.end()));
    ASSERT_EQ(granted, std::min(total, limits.total));
    total -= granted;
    for (std::size_t d = 1; d < simulated_rank_count; ++d)
      remaining_bytes[d] -= static_cast<std::uint64_t>(grants[simulated_rank_count - d]);
  }
  EXPECT_EQ(rounds, (simulated_rank_count - 1) * 100_KiB / limits.total + 1);
}

TEST(ManyRanks, SendFullSizeMessagesToASinglePeer) {
  std::vector<std::uint64_t> remaining_bytes(simulated_rank_count);
  remaining_bytes[simulated_rank_count - 8] = std::uint64_t{1} << 40;
  EXPECT_EQ(request_round(remaining_bytes, 7, limits)[simulated_rank_count - 8], limits.per_rank);
  std::vector<int> requests(simulated_rank_count);
  requests[7] = limits.per_rank;
  EXPECT_EQ(grant_round(requests, simulated_rank_count - 8, limits), requests);
}

TEST(ManyRanks, RespectTheReceiveLimit) {
  const std::vector<int> grants =
      grant_round(std::vector<int>(simulated_rank_count, limits.per_rank), 0, limits);
  EXPECT_EQ(std::reduce(grants.begin(), grants.end()), limits.total);
}

}  // namespace
}  // namespace millrace::test
