#include "millrace/formats/text/block_reader.hpp"

#include "millrace/io/split_plan.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

/// "OFFSET:TEXT" for each line, read a split at a time.
Strings read_in_splits(std::string_view text, std::size_t split_bytes, std::size_t read_bytes) {
  const ByteSource source = make_memory_source("text", text);
  BlockReader reader(read_bytes);
  Strings lines;
  for (std::size_t begin = 0; begin == 0 || begin < text.size(); begin += split_bytes) {
    reader.open(source, begin, std::min(text.size(), begin + split_bytes));
    while (const TextBlock* block = reader.next())
      for (std::size_t i = 0; i < block->line_count(); ++i)
        lines.push_back(std::format("{}:{}", block->line_offset(i), block->line(i)));
  }
  return lines;
}

void expect_all_lines(const std::string& text, std::size_t split_bytes, std::size_t read_bytes) {
  Strings expected;
  for (const model::Line& line : model::lines(text))
    expected.push_back(std::format("{}:{}", line.offset, line.text));
  EXPECT_EQ(read_in_splits(text, split_bytes, read_bytes), expected)
      << testing::PrintToString(text) << " in splits of " << split_bytes << ", reads of "
      << read_bytes;
}

TEST(BlockReader, ReadsEachLineOnceInEveryShortText) {
  Strings texts{"", "\xEF\xBB\xBF"};
  for (std::size_t i = 0; texts.size() < 700; ++i)
    for (const char byte : {'a', '\r', '\n'}) texts.push_back(texts[i] + byte);
  for (const std::string& text : texts)
    for (const std::size_t split_bytes : {1U, 2U, 3U, 4U, 100U})
      for (const std::size_t read_bytes : {1U, 2U, 100U})
        if (!HasFailure()) expect_all_lines(text, split_bytes, read_bytes);
}

TEST(BlockReader, ReadsEachLineOnceInRandomText) {
  for_each_seed(300, [](Random& random) {
    const std::string alphabet = std::string(random.scale(4000), 'x') + "\r\n\0"s;
    const std::string text = random.bytes(random.scale(8000), alphabet);
    const std::size_t split_bytes = text.size() / 50 + random.scale(4000);
    expect_all_lines(text, split_bytes, random.scale(4000));
  });
}

TEST(BlockReader, RejectsBinaryFormats) {
  const Files prefixes{{"HDF5", "\x89HDF\r\n"},
                       {"Parquet", "PAR1\x15"},
                       {"zip", "PK\x03\x04"},
                       {"tar", std::string(257, 'x') + "ustar\0"s}};
  for (const auto& [format_name, prefix] : prefixes) {
    const std::string text = prefix + "more\n";
    EXPECT_TRUE(contains(get_error_message([&] { read_in_splits(text, 100, 1); }), format_name));
  }
  expect_all_lines("BZh is only a word\nPK\x03\x04\n", 19, 1);
}

TEST(BlockReader, NumbersALineForAMessage) {
  const ByteSource source = make_memory_source("f", "a\r\n\rb\nc");
  EXPECT_EQ(describe_line(source, 0), "f, line 1");
  EXPECT_EQ(describe_line(source, 4), "f, line 3");
  EXPECT_EQ(describe_line(source, 6), "f, line 4");
}

TEST(SplitPlan, CoversEachFileAndAssignsEachSplit) {
  for_each_seed(100, [](Random& random) {
    std::vector<std::uint64_t> sizes(random.below(6));
    for (std::uint64_t& size : sizes) size = random.scale(5000) - 1;
    const PackedFiles files(sizes);
    const std::uint64_t split_bytes = random.scale(5000);
    const SplitPlan plan(files.list(), split_bytes);

    std::vector<std::uint64_t> covered;
    for (std::uint64_t number = 0; number < plan.size(); ++number) {
      const Split split = plan[number];
      covered.resize(split.file_index + 1);
      EXPECT_EQ(std::exchange(covered.back(), split.end), split.begin);
      EXPECT_LE(split.end - split.begin, split_bytes);
    }
    EXPECT_EQ(covered, sizes);

    const int rank_count = static_cast<int>(random.scale(40));
    std::uint64_t assigned_end = 0;
    for (int rank = 0; rank < rank_count; ++rank) {
      const TaskRange range = plan.get_initial_range(rank, rank_count);
      EXPECT_EQ(std::exchange(assigned_end, range.end), range.begin);
      EXPECT_LE(range.begin, range.end);
    }
    EXPECT_EQ(assigned_end, plan.size());
  });
}

TEST(TaskOrder, StartsTheLargestWholeFilesFirst) {
  const PackedFiles files({5, 300, 5, 900, 100, 5, 700});
  const SplitPlan plan(files.list(), 10, Splitting::by_file);
  const TaskOrder order(plan, 2);
  std::vector<std::uint64_t> sizes;
  for (const int rank : {0, 1}) {
    for (TaskRange tasks = order.get_tasks(rank); !tasks.empty(); ++tasks.begin)
      if (const auto split = order.get_split(tasks.begin)) sizes.push_back(split->end);
  }
  EXPECT_EQ(sizes, (std::vector<std::uint64_t>{900, 300, 5, 5, 700, 100, 5}));
}

TEST(SplitPlan, DividesAHugeFileEvenly) {
  const PackedFiles files({std::uint64_t{1} << 50});
  const SplitPlan plan(files.list(), 0);
  const TaskRange last = plan.get_initial_range(99'999, 100'000);
  EXPECT_EQ(plan[last.end - 1].end, files.list()[0].size);
  EXPECT_NEAR(static_cast<double>(last.end - last.begin), static_cast<double>(plan.size()) / 1e5,
              1);
}

}  // namespace
}  // namespace millrace::test
