#include <limits>

#include "support/support.hpp"

namespace millrace::test {
namespace {

template <EncodingMode mode, class T>
std::string encode_to_string(const T& item) {
  Buffer bytes;
  encode<mode>(bytes, item);
  return std::string(bytes.view());
}

template <EncodingMode mode, class T>
std::string encode_after_round_trip(const T& item) {
  Buffer bytes;
  encode<mode>(bytes, item);
  Arena scratch;
  Decoder decoder(bytes.view(), scratch);
  const T copy = decoder.read<mode, T>();
  EXPECT_TRUE(decoder.done());
  return encode_to_string<EncodingMode::ordered>(copy);
}

/// Distinct items have distinct key bytes, so those are compared, since T may lack operator==.
template <class T>
void expect_ascending(const std::vector<T>& items) {
  std::string previous_key;
  std::string previous_last_field;
  for (std::size_t i = 0; i < items.size(); ++i) {
    const T& item = items[i];
    const std::string key = encode_to_string<EncodingMode::ordered>(item);
    const std::string last_field = encode_to_string<EncodingMode::ordered_last>(item);
    // Nothing that follows a key may change its order.
    EXPECT_TRUE(i == 0 || (previous_key < key && !key.starts_with(previous_key))) << "item " << i;
    EXPECT_TRUE(i == 0 || previous_last_field < last_field) << "item " << i;
    const Strings copies{encode_after_round_trip<EncodingMode::ordered>(item),
                         encode_after_round_trip<EncodingMode::ordered_last>(item),
                         encode_after_round_trip<EncodingMode::unordered>(item)};
    EXPECT_EQ(copies, Strings(3, key)) << "item " << i;
    previous_key = key;
    previous_last_field = last_field;
  }
}

template <class T>
void expect_integers_ascend() {
  std::set<T> numbers;
  const auto add_around = [&](std::uint64_t middle) {
    for (std::uint64_t bits = middle - 2; bits != middle + 3; ++bits)
      numbers.insert({static_cast<T>(bits), static_cast<T>(~bits)});
  };
  for (unsigned bit = 0; bit < 64; ++bit) add_around(std::uint64_t{1} << bit);
  add_around(120);
  add_around(248);
  expect_ascending(std::vector(numbers.begin(), numbers.end()));
}

template <class T>
std::vector<T> make_ascending_floats() {
  using Limits = std::numeric_limits<T>;
  return {-Limits::infinity(),  Limits::lowest(), -1, -Limits::denorm_min(), 0,
          Limits::denorm_min(), Limits::min(),    1,  Limits::max(),         Limits::infinity(),
          Limits::quiet_NaN()};
}

Strings make_ascending_strings() {
  Random random(1);
  std::set<std::string> texts{"", std::string(70'000, 'a')};
  while (texts.size() < 300) texts.insert(random.bytes(random.scale(20), "\0\1a\x80\xFF"sv));
  return {texts.begin(), texts.end()};
}

TEST(Codec, OrdersIntegers) {
  expect_integers_ascend<std::int8_t>();
  expect_integers_ascend<std::uint8_t>();
  expect_integers_ascend<std::int32_t>();
  expect_integers_ascend<std::int64_t>();
  expect_integers_ascend<std::uint64_t>();
}

TEST(Codec, OrdersBoolsAndEnums) {
  enum class Level : std::int16_t { low = -300, middle = 0, high = 300 };
  expect_ascending<bool>({false, true});
  expect_ascending<Level>({Level::low, Level::middle, Level::high});
}

TEST(Codec, OrdersCharsAsTheBytesOfText) {
  expect_ascending<char>({'\0', 'a', '\x7F', '\x80', '\xFF'});
}

TEST(Codec, OrdersFloats) {
  expect_ascending(make_ascending_floats<float>());
  expect_ascending(make_ascending_floats<double>());
}

TEST(Codec, NormalizesZerosAndNansInKeysButNotInValues) {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  EXPECT_EQ(encode_to_string<EncodingMode::ordered>(-0.0),
            encode_to_string<EncodingMode::ordered>(0.0));
  EXPECT_EQ(encode_to_string<EncodingMode::ordered>(-nan),
            encode_to_string<EncodingMode::ordered>(nan));
  EXPECT_TRUE(std::signbit(deserialize<double>(serialize(-0.0))));
}

TEST(Codec, OrdersStringsByUnsignedBytes) {
  const Strings texts = make_ascending_strings();
  expect_ascending(texts);
  expect_ascending(std::vector<std::string_view>(texts.begin(), texts.end()));
}

TEST(Codec, OrdersDescendingFieldsInReverse) {
  Strings texts = make_ascending_strings();
  std::ranges::reverse(texts);
  std::vector<std::pair<Descending<std::string>, Descending<int>>> items;
  for (const std::string& text : texts)
    for (const int number : {1000, 0, -1000}) items.push_back({{text}, {number}});
  expect_ascending(items);
}

TEST(Codec, OrdersNestedTuplesAndVectorsFieldByField) {
  using Item = std::tuple<std::string, Strings, std::array<int, 2>, std::string>;
  Random random(1);
  const auto text = [&] { return random.bytes(random.below(3), "\0\xFF"sv); };
  const auto number = [&] { return static_cast<int>(random.below(3)) * 200 - 200; };
  std::set<Item> items;
  while (items.size() < 500) {
    Strings list(random.below(3));
    std::ranges::generate(list, text);
    items.insert({text(), list, {number(), number()}, text()});
  }
  expect_ascending(std::vector(items.begin(), items.end()));
}

TEST(Codec, OrdersPlainStructs) {
  struct Reading {
    std::string station;
    Nothing gap;
    std::vector<bool> flags;
    double value;
  };
  expect_ascending<Reading>({{"a", {}, {}, 2},
                             {"a", {}, {false}, -1},
                             {"a", {}, {false}, 1},
                             {"a", {}, {true, false}, 0},
                             {"ab", {}, {}, -5}});
}

}  // namespace
}  // namespace millrace::test
