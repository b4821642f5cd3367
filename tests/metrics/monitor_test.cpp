#include <numeric>
#include <random>

#include "millrace/api/detail/shuffle.hpp"
#include "millrace/metrics/monitor.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

struct Cell {
  char row;
  Descending<double> depth;
};

TEST(KeyText, FormatsScalarAndCompoundKeys) {
  EXPECT_EQ(format_key("water"sv), "water");
  EXPECT_EQ(format_key(std::int8_t{-3}), "-3");
  EXPECT_EQ(format_key(0.1F), "0.1");
  EXPECT_EQ(format_key(std::tuple("a b"s, std::vector{1, 2}, true)), R"(("a b", [1, 2], true))");
  EXPECT_EQ(format_key(Cell{'c', {2.5}}), R"(("c", 2.5))");
  EXPECT_LT(format_key(std::vector<int>(100'000)).size(), 2'000);
}

TEST(HotKeyTracker, IsExactForAnyOrderAndKeySize) {
  std::vector<std::uint64_t> weights(500);
  std::iota(weights.begin(), weights.end(), 1);
  for (int round = 0; round < 3; ++round) {
    HotKeyTracker keys([](std::string_view key) { return std::string(key); });
    for (const std::uint64_t weight : weights)
      keys.add_key(std::to_string(weight) + std::string(weight == 499 ? 9'000 : 0, '.'), weight, 7);
    const std::vector<HotKey> hot_keys = keys.get_hot_keys();
    ASSERT_EQ(hot_keys.size(), 10);
    EXPECT_EQ(hot_keys[0].text, "500");
    EXPECT_EQ(hot_keys[1].text, "499" + std::string(197, '.') + "…");
    EXPECT_EQ(hot_keys[9].weight, 491);
    EXPECT_EQ(keys.get_total_weight(), 500 * 501 / 2);
    std::ranges::shuffle(weights, std::mt19937(7));
  }
}

TEST(Timeline, AssignsPhasesToSlots) {
  Timeline timeline(16);
  timeline.extend(Phase::map, 10);
  timeline.extend(Phase::waiting, 11);
  timeline.extend(Phase::reduce, 16);
  EXPECT_EQ(timeline.slot_seconds(), 1);
  EXPECT_EQ(timeline.encode_phases(), "10mw5r");
  timeline.extend(Phase::saving, 64);
  EXPECT_EQ(timeline.slot_seconds(), 4);
  EXPECT_EQ(timeline.encode_phases(), "3mr12v");
}

TEST(Timeline, RepresentsShortPhasesProportionally) {
  Timeline timeline(16);
  for (int iteration = 0; iteration < 1024; ++iteration) {
    timeline.extend(Phase::map, iteration + 0.75);
    timeline.extend(Phase::shuffle, iteration + 1);
  }
  EXPECT_EQ(timeline.encode_phases(), "2ms3ms3ms3msm");
}

TEST(StageLog, BoundsEntryCountAndPreservesTotals) {
  StageLog log(6);
  for (std::uint64_t stage = 1; stage <= 10'000; ++stage) {
    log.current().input_bytes = stage;
    std::uint64_t next = 1;
    for (const StageMetrics& entry : log.entries()) {
      ASSERT_EQ(entry.first, std::exchange(next, entry.last + 1));
      ASSERT_EQ(2 * entry.input_bytes, (entry.first + entry.last) * (next - entry.first));
      ASSERT_TRUE(entry.first == entry.last || (entry.first > 2 && entry.last < stage));
    }
    ASSERT_EQ(next, stage + 1);
    ASSERT_LE(log.entries().size(), 6);
    log.begin_next(0);
  }
}

TEST(ProgressTree, SumsTenThousandRanksWithBoundedFanIn) {
  std::vector<ProgressTree> trees(10'000);
  std::vector<int> child_counts(trees.size());
  for (int rank = 9'999; rank > 0; --rank) {
    const auto parent = static_cast<std::size_t>(ProgressTree::get_parent(rank));
    // The last rank is still in the previous phase.
    const ProgressCounters local{
        .phase_id = rank == 9'999 ? 1U : 2U, .total = 5, .done = 3, .restored = 1};
    trees[parent].update_child(rank, trees[static_cast<std::size_t>(rank)].add_children(local));
    ++child_counts[parent];
  }
  const ProgressCounters totals = trees[0].add_children({.phase_id = 2});
  EXPECT_EQ(std::tuple(totals.total, totals.done, totals.restored),
            std::tuple(5 * 9'998, 3 * 9'998, 9'998));
  EXPECT_EQ(std::ranges::max(child_counts), 16);
}

JobStatus make_map_status(double seconds, std::uint64_t done_mib, std::uint64_t restored_mib = 0) {
  return {.seconds = seconds,
          .phase = Phase::map,
          .counters = {1, 1000_MiB, done_mib * 1_MiB, restored_mib * 1_MiB}};
}

TEST(Progress, CountsRestoredWorkInPercentageButNotInRate) {
  EXPECT_EQ(Progress().update(make_map_status(10, 600, 500), std::nullopt),
            "millrace: [0:10] map 60% of 1000.0 MiB, 10.0 MiB/s, 40 s left\n");
}

TEST(Progress, TracksARateChange) {
  Progress progress;
  std::string line;
  for (std::uint64_t second = 1; second <= 100; ++second) {
    const std::uint64_t done = second <= 10 ? 50 * second : 490 + second;
    line = progress.update(make_map_status(static_cast<double>(second), done), 200);
  }
  EXPECT_EQ(
      line,
      "\r\x1b[K1:40 [###########---------] map 59% of 1000.0 MiB, 1.0 MiB/s, 6 min 50 s left\r");
}

TEST(Progress, TruncatesAndErasesTheLine) {
  Progress progress;
  EXPECT_EQ(progress.update(make_map_status(0.3, 1), 80) + progress.erase(), "");
  EXPECT_EQ(progress.update(make_map_status(2, 10), 12), "\r\x1b[K0:02 map 1%\r");
  EXPECT_EQ(progress.erase(), "\r\x1b[K");
  EXPECT_EQ(progress.erase(), "");
}

TEST(Progress, IncreasesTheLogIntervalOverTime) {
  Progress progress;
  std::vector<int> times;
  for (int second = 0; second < 86'400; ++second)
    if (!progress.update(make_map_status(second, 1), std::nullopt).empty()) times.push_back(second);
  EXPECT_EQ(times.front(), 5);
  EXPECT_EQ(times.back() - times.end()[-2], 300);
  EXPECT_LT(times.size(), 300);
}

}  // namespace
}  // namespace millrace::test
