// Compares GroupReader and merge_down() with a std::map from key to values in run order.
#include "millrace/shuffle/merge.hpp"

#include "millrace/shuffle/hot_key_tracker.hpp"
#include "millrace/shuffle/shuffle_context.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

using Merge = InTempDirectory;
/// `Run` alone would name a member function of testing::Test.
using RunList = std::vector<millrace::Run>;
using RunRecords = std::multimap<std::string, std::string>;
using GroupList = std::vector<std::pair<std::string, Strings>>;

/// Sorted runs, and the model of their merge.
struct MergeInput {
  MergeInput(std::size_t page_bytes, std::size_t merge_bytes, std::size_t memory_limit)
      : context{.spill_pool = {ScratchSpace("."), {.block_bytes = page_bytes}}} {
    context.quotas.merge = merge_bytes;
    context.spill_pool.set_memory_limit(memory_limit);
  }

  /// Uses sizes so small that runs spill, exceed the fan-in and contain partial records.
  explicit MergeInput(Random& random) : MergeInput(random.scale(300), 0, 0) {
    context.quotas.merge = random.scale(20'000);
    context.spill_pool.set_memory_limit(random.scale(50'000));
    const Strings keys = random.vocabulary(random.scale(200)) + Strings{""};
    for (std::size_t run_count = random.scale(30); run_count-- > 0;) {
      RunRecords records;
      for (std::size_t record_count = random.below(40); record_count-- > 0;) {
        const std::string key = random.pick(keys);
        records.emplace(key, std::format("{}:{}", run_count, record_count) +
                                 std::string(random.scale(600) - 1, '.'));
      }
      add_run(records);
    }
  }

  void add_run(const RunRecords& records) {
    RunWriter writer(context);
    for (const auto& [key, value] : records) {
      writer.add(key, [&](Buffer& output) { output.append(value); });
      values_by_key[key].push_back(value);
    }
    runs.push_back(writer.finish({.sequence = runs.size()}));
  }

  GroupList get_expected_groups() const { return {values_by_key.begin(), values_by_key.end()}; }

  ShuffleContext context;
  RunList runs;
  std::map<std::string, Strings> values_by_key;
};

Strings read_group_values(GroupReader& reader) {
  Strings values;
  do {
    values.emplace_back(reader.values());
  } while (reader.next_record());
  return values;
}

GroupList read_groups(ShuffleContext& context, RunList runs) {
  GroupList groups;
  for (GroupReader reader(context, std::move(runs)); reader.next_group();) {
    // The key must remain valid after the group's records are read.
    Strings values = read_group_values(reader);
    groups.emplace_back(reader.key(), std::move(values));
  }
  return groups;
}

TEST_F(Merge, YieldsGroupsInKeyOrderAndValuesInRunOrder) {
  for_each_seed(30, [](Random& random) {
    MergeInput input(random);
    EXPECT_EQ(read_groups(input.context, input.runs), input.get_expected_groups());
  });
}

TEST_F(Merge, YieldsNoGroupsForEmptyInput) {
  MergeInput input(64, 1_KiB, 0);
  EXPECT_EQ(read_groups(input.context, {}), GroupList{});
  input.add_run({});
  input.add_run({});
  EXPECT_EQ(read_groups(input.context, input.runs), GroupList{});
}

TEST_F(Merge, NextGroupSkipsUnreadRecords) {
  for_each_seed(10, [](Random& random) {
    MergeInput input(random);
    GroupReader reader(input.context, input.runs);
    for (const auto& [key, values] : input.values_by_key) {
      ASSERT_TRUE(reader.next_group());
      const std::size_t index = random.below(values.size());
      for (std::size_t i = 0; i < index; ++i) ASSERT_TRUE(reader.next_record());
      EXPECT_EQ(reader.key(), key);
      EXPECT_EQ(reader.values(), values[index]);
    }
    EXPECT_FALSE(reader.next_group());
  });
}

TEST_F(Merge, WidenedGroupContainsAllKeysWithThePrefix) {
  for_each_seed(15, [](Random& random) {
    MergeInput input(random);
    GroupReader reader(input.context, input.runs);
    const auto end = input.values_by_key.end();
    for (auto group = input.values_by_key.begin(); group != end;) {
      ASSERT_TRUE(reader.next_group());
      ASSERT_EQ(reader.key(), group->first);
      if (group->first.empty()) {
        ++group;
        continue;
      }
      const std::string prefix = group->first.substr(0, 1 + random.below(group->first.size()));
      reader.widen_group(prefix.size());
      Strings expected_values;
      for (; group != end && group->first.starts_with(prefix); ++group)
        expected_values.append_range(group->second);
      EXPECT_EQ(read_group_values(reader), expected_values);
    }
    EXPECT_FALSE(reader.next_group());
  });
}

TEST_F(Merge, UnreadRunsResumeAtTheCurrentGroup) {
  for_each_seed(15, [](Random& random) {
    MergeInput input(random);
    GroupList expected_groups = input.get_expected_groups();
    const std::size_t skipped_count = random.below(expected_groups.size() + 1);
    GroupReader reader(input.context, input.runs);
    for (std::size_t i = 0; i <= skipped_count; ++i)
      ASSERT_EQ(reader.next_group(), i < expected_groups.size());
    expected_groups.erase(expected_groups.begin(),
                          expected_groups.begin() + static_cast<std::ptrdiff_t>(skipped_count));
    EXPECT_EQ(read_groups(input.context, reader.get_unread_runs()), expected_groups);
  });
}

TEST_F(Merge, ComparesLargeKeysThatDifferOnlyAtTheEnd) {
  const std::string prefix(large_record_bytes + 1, 'k');
  // With a fan-in of 2, the records are also rewritten by merge_down().
  MergeInput input(16_KiB, 0, 0);
  input.add_run({{prefix + 'b', "1"}, {"z", std::string(large_record_bytes + 1, 'v')}});
  input.add_run({{prefix, "2"}, {prefix + 'b', "3"}});
  input.add_run({{prefix + 'a', "4"}, {prefix + 'b', "5"}, {"z", "6"}});
  EXPECT_TRUE(read_groups(input.context, input.runs) == input.get_expected_groups());
}

TEST_F(Merge, ObserverReceivesAllBytesAndTheSumOfEachKey) {
  MergeInput input(64, 1_KiB, 0);
  input.add_run({{"a", serialize(300U)}, {"b", serialize(5U)}});
  input.add_run({{"b", serialize(1000U)}, {"c", serialize(7U)}});
  std::uint64_t reported_bytes = 0;
  Strings hot_keys;
  GroupReader reader(input.context, input.runs);
  reader.watch({.weight = Weight::sum,
                .keys = HotKeyTracker([](std::string_view key) { return std::string(key); }),
                .on_progress = [&](std::uint64_t bytes) { reported_bytes += bytes; },
                .on_finish =
                    [&](const HotKeyTracker& tracker) {
                      for (const HotKey& key : tracker.get_hot_keys())
                        hot_keys.push_back(std::format("{}={}", key.text, key.weight));
                    }});
  while (reader.next_group()) {
  }
  EXPECT_EQ(reported_bytes, get_total_size(input.runs));
  EXPECT_EQ(hot_keys, (Strings{"b=1005", "a=300", "c=7"}));
}

TEST_F(Merge, MergeDownPreservesRecordsAndRunOrder) {
  for_each_seed(20, [](Random& random) {
    MergeInput input(random);
    const std::uint64_t total_size = get_total_size(input.runs);
    const std::size_t run_count = random.scale(input.runs.size());
    RunWriter writer(input.context);
    merge_down(input.context, writer, input.runs, run_count);
    EXPECT_EQ(input.runs.size(), run_count);
    EXPECT_EQ(get_total_size(input.runs), total_size);
    EXPECT_TRUE(std::ranges::is_sorted(input.runs, {}, &RunList::value_type::order));
    EXPECT_EQ(read_groups(input.context, input.runs), input.get_expected_groups());
  });
}

TEST_F(Merge, MergeDownSelectsTheSmallestAdjacentRuns) {
  MergeInput input(64, 1_KiB, SIZE_MAX);
  for (const std::size_t size : {1U, 200U, 20U, 30U, 100U, 1U})
    input.add_run({{"key", std::string(size, 'v')}});
  RunWriter writer(input.context);
  merge_down(input.context, writer, input.runs, 5);
  std::vector<std::uint64_t> sequences;
  for (const auto& run : input.runs) sequences.push_back(run.order.sequence);
  EXPECT_EQ(sequences, (std::vector<std::uint64_t>{0, 1, 2, 4, 5}));
}

}  // namespace
}  // namespace millrace::test
