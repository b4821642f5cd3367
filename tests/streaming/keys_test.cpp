// Every expected value here was computed by the classes of Hadoop 3.4.2.
#include "streaming/java.hpp"
#include "streaming/key_fields.hpp"
#include "support/support.hpp"

namespace apps::streaming {
namespace {

using namespace std::string_literals;
using millrace::test::Strings;

constexpr std::uint32_t partition_count = 99991;

std::string make_sort_key(const std::string& options, const std::string& separator,
                          const std::string& key) {
  mr::Buffer sort_key;
  KeyFields(options, separator).append_sort_key(sort_key, key);
  return std::string(sort_key.view());
}

void expect_ascending(const std::string& options, const std::string& separator,
                      const Strings& keys) {
  for (std::size_t i = 1; i < keys.size(); ++i) {
    EXPECT_LT(make_sort_key(options, separator, keys[i - 1]),
              make_sort_key(options, separator, keys[i]))
        << options << " for " << keys[i];
  }
}

TEST(HashPartitioner, TreatsBytesAsSigned) {
  const Partitioner partition(partition_count, Partitioner::Kind::text_hash, {"", "\t"});
  const std::map<std::string, std::uint32_t> expected{
      {"", 1},      {"a", 128},      {"hello", 2975},        {"hadoop", 85516},
      {"é", 75915}, {"小红", 45600}, {"\xFF\0\x80"s, 28702}, {"a longer key, with\ta tab", 46909}};
  for (const auto& [key, expected_partition] : expected)
    EXPECT_EQ(partition(key), expected_partition) << key;
}

TEST(KeyFieldPartitioner, HashesRangesOrElseUtf16) {
  struct Case {
    const char* options;
    const char* separator;
    const char* key;
    std::uint32_t expected_partition;
  };
  for (const auto& [options, separator, key, expected_partition] : std::initializer_list<Case>{
           {"", "\t", "hadoop", 1960},
           {"", "\t", "é小😀", 64906},
           {"", "\t", "a\xFF\xED\xA0\x80\xE1\x80\x62", 73604},
           {"-n", "\t", "é小😀", 26540},
           {"-k1,1", "\t", "", 0},
           {"-k1,2", ".", "11.12.1.2", 62266},
           {"-k2", ".", "11.12.1.2", 53945},
           {"-k 3,3 -k1,1", ".", "11.12.1.2", 48657},
           {"-k5,5 -k2,2", ".", "11.12.1.2", 1569},
           {"-k1.2,2.1", ".", "11.12.1.2", 48564},
           {"-k1.1,1.5", ".", "11.12.1.2", 62266},
           {"-k2,2", ".", "a..b", 0},
           {"-k2,2", "\t", "a\t\xFFé", 72702},
           {"-k2,2", "::", "aa::bb::cc::dd", 97274},
           {"-k3,3", "::", "aa::bb::cc::dd", 96995},
       }) {
    const Partitioner partition(partition_count, Partitioner::Kind::key_fields,
                                {options, separator});
    EXPECT_EQ(partition(key), expected_partition) << options << " for " << key;
  }
}

TEST(KeyFieldComparator, OrdersKeysAsHadoopDoes) {
  expect_ascending(
      "-n", "\t",
      {"-12", "-7", "-1.5", "-1.25", "-0.5", "0",   "x",  "y", ".05", "0.5",
       "1 ",  "1",  "1a",   "1b",    "1.05", "1.5", "07", "7", "10",  std::string(25, '9')});
  expect_ascending("-k2,2nr -k1,1", ".", {"a.10", "b.10", "a.9", "a.-1", "a"});
  expect_ascending("-k2,2 -k1,1 -r", "\t", {"a\tb", "b\ta", "a\ta", "a\t\tx", "a"});
  expect_ascending("-k1.2,1.3 -rn", "\t", {"a", "za", "aab", "zb\0"s, "aé"});
  expect_ascending("-k2 -k1,1n -r", "\t", {"9\tb", "10\tb", "1\ta\tz", "1\ta"});
}

TEST(KeyFieldComparator, TreatsEquivalentKeysAsEqual) {
  const std::map<std::string, std::string> ties{
      {"0", "-0"}, {"07", "007"}, {"1.5", "1.50"}, {"7", "7.0"}, {"-07", "-7"}};
  for (const auto& [a, b] : ties)
    EXPECT_EQ(make_sort_key("-n", "\t", a), make_sort_key("-n", "\t", b)) << a;
  EXPECT_EQ(make_sort_key("-k1,1", "\t", "a\tx"), make_sort_key("-k1,1", "\t", "a\ty"));
}

TEST(JavaDoubles, AreParsedAndFormatted) {
  const std::map<std::string, std::string> printed{
      {" 1.5f ", "1.5"},     {"-0", "-0.0"}, {"1e7", "1.0E7"}, {"1e-3", "0.001"},
      {"1e400", "Infinity"}, {"NaN", "NaN"}, {"0x1p3", "8.0"}, {"+.5D", "0.5"}};
  for (const auto& [text, expected] : printed)
    EXPECT_EQ(java::to_string(java::parse_double(text).value()), expected);
  for (const char* const invalid : {"", ".", "1e", "inf", "0x1"})
    EXPECT_FALSE(java::parse_double(invalid)) << invalid;
}

}  // namespace
}  // namespace apps::streaming
