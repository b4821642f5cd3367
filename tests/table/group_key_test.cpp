#include "millrace/table/group_key.hpp"

#include "millrace/columnar/cast.hpp"
#include "millrace/table/group_cache.hpp"
#include "support/support.hpp"

namespace millrace::test {
namespace {

using table::GroupCache;
using table::GroupCellCodec;

TEST(GroupCellCodecTest, OrdersAndRestoresTextAroundTheLimitsOfInt64) {
  const std::vector<std::string_view> texts{"",
                                            "-1e40",
                                            "-9223372036854775808.5",
                                            "-9223372036854775808",
                                            "-9223372036854775807.5",
                                            "-257",
                                            "-256",
                                            "255",
                                            "1000000000000000000",
                                            "1e18",
                                            "9223372036854775807",
                                            "9223372036854775807.5",
                                            "9223372036854775808",
                                            "1e40",
                                            "1e40x",
                                            "a",
                                            {"a\0b", 3},
                                            "a\1"};
  for (const bool is_last : {false, true}) {
    Arena arena;
    const GroupCellCodec codec(DataType::text, is_last);
    const auto cells = codec.encode_cells({DataType::text, texts.data(), texts.size()},
                                          DecimalSeparator::point, arena);
    for (std::size_t i = 1; i < cells.size(); ++i) EXPECT_LT(cells[i - 1], cells[i]) << texts[i];
    std::vector keys(cells.begin(), cells.end());
    const Column decoded = codec.decode_cells(keys, arena).value();
    EXPECT_EQ(std::ranges::to<std::vector>(decoded.get_values<std::string_view>()), texts);
    EXPECT_EQ(join_strings(keys, ""), "");
  }
}

TEST(GroupCellCodecTest, RestoresFloatsWhoseTextIsARoundedInteger) {
  const std::vector values{-0.1F, 3.0F, 123456790000.0F, 1e30F};
  Arena arena;
  const GroupCellCodec codec(DataType::float32, /*is_last=*/true);
  auto keys = std::ranges::to<std::vector>(codec.encode_cells(
      {DataType::float32, values.data(), values.size()}, DecimalSeparator::point, arena));
  const Column decoded = codec.decode_cells(keys, arena).value();
  ASSERT_EQ(decoded.type(), DataType::float32);
  EXPECT_EQ(std::ranges::to<std::vector>(decoded.get_values<float>()), values);
}

using GroupIds = std::vector<std::uint32_t>;

/// Returns the cached IDs, or none if the column cannot be cached.
GroupIds find_cached_groups(GroupCache& cache, const Column& column) {
  GroupIds groups(column.size());
  return cache.find_groups({&column, 1}, groups) ? groups : GroupIds();
}

TEST(GroupCacheTest, CachesIntegersAndNullsUntilTheRangeChanges) {
  GroupCache cache(1_MiB);
  std::vector<std::int64_t> values{INT64_MAX, INT64_MAX - 1, INT64_MAX, 0};
  const std::uint64_t validity = 0b0111;
  const Column column(DataType::int64, values.data(), values.size(), &validity);
  EXPECT_EQ(find_cached_groups(cache, column), (GroupIds{0, 0, 0, 0}));
  cache.store_group(0, 7);
  cache.store_group(3, 8);
  EXPECT_EQ(find_cached_groups(cache, column), (GroupIds{7, 0, 7, 8}));
  values[1] -= 100;
  EXPECT_EQ(find_cached_groups(cache, column), (GroupIds{0, 0, 0, 0}));
  values[1] = 0;
  EXPECT_EQ(find_cached_groups(cache, column), GroupIds());
}

TEST(GroupCacheTest, CachesStringsUntilTheDictionaryChanges) {
  GroupCache cache(1_MiB);
  const std::vector<std::string_view> values{"a", "b", "a"};
  const std::vector<std::int32_t> indexes{0, 1, 0};
  DictionaryHint hint{allocate_dictionary_id(), {DataType::string, values.data(), 2}, indexes};
  Column column(DataType::string, values.data(), values.size());
  column.set_dictionary(&hint);
  EXPECT_EQ(find_cached_groups(cache, column), (GroupIds{0, 0, 0}));
  cache.store_group(0, 7);
  EXPECT_EQ(find_cached_groups(cache, column), (GroupIds{7, 0, 7}));
  hint.id = allocate_dictionary_id();
  EXPECT_EQ(find_cached_groups(cache, column), (GroupIds{0, 0, 0}));
}

}  // namespace
}  // namespace millrace::test
