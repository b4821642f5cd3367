#include <charconv>
#include <random>

#include "support/support.hpp"

namespace millrace::test {
namespace {

std::string format_number(const Number& number) {
  std::array<char, Number::max_text_size> text{};
  return {text.data(), number.print(text.data())};
}

TEST(NumberPrint, UsesFixedNotationForExponentsFromMinus4To15) {
  EXPECT_EQ(format_number(Number(100000.0)), "100000");
  EXPECT_EQ(format_number(Number(1e15)), "1000000000000000");
  EXPECT_EQ(format_number(Number(1e16)), "1e+16");
  EXPECT_EQ(format_number(Number(0.0001)), "0.0001");
  EXPECT_EQ(format_number(Number(0.00001)), "1e-05");
  EXPECT_EQ(format_number(Number(-0.0)), "-0");
  EXPECT_EQ(format_number(Number(-HUGE_VAL)), "-inf");
  EXPECT_EQ(format_number(Number(0.1F)), "0.1");
  EXPECT_EQ(format_number(Number(1e15F)), "1000000000000000");
}

TEST(NumberPrint, AgreesWithToCharsOnShortDecimalsAndTheirNeighbors) {
  std::mt19937_64 generator(1);  // NOLINT(bugprone-random-generator-seed)
  for (int round = 0; round < 20'000; ++round) {
    const auto digits = static_cast<std::int64_t>(generator()) >> (14 + round % 45);
    const double decimal = static_cast<double>(digits) / std::pow(10.0, round % 8);
    if (std::abs(decimal) < 0.001) continue;
    for (const double value : {decimal, std::nextafter(decimal, 0.0)}) {
      std::array<char, 64> text{};
      char* const end =
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed).ptr;
      ASSERT_EQ(format_number(Number(value)), std::string(text.data(), end));
    }
  }
}

}  // namespace
}  // namespace millrace::test
