#include "millrace/util/read_number.hpp"

#include <cstdlib>
#include <random>

#include "support/support.hpp"

namespace millrace::test {
namespace {

TEST(ReadNumber, AgreesWithStrtod) {
  constexpr std::string_view alphabet = "00112233445566778899..-+e/:";
  std::mt19937 random(1);
  for (int round = 0; round < 50'000; ++round) {
    std::string text(1 + random() % (round % 4 == 0 ? 22 : 9), ' ');
    for (char& byte : text) byte = alphabet[random() % alphabet.size()];
    char* end = nullptr;
    errno = 0;
    const double expected = std::strtod(text.c_str(), &end);
    if (errno != 0) continue;
    const Number number = read_number(text);
    ASSERT_EQ(number.is_null(), *end != '\0') << text;
    ASSERT_EQ(number.to_double(), *end == '\0' ? expected : 0) << text;
  }
}

TEST(ReadNumber, RoundsDecimalsOfEveryLengthCorrectly) {
  std::mt19937 random(2);
  for (int round = 0; round < 20'000; ++round) {
    std::string text(2 + random() % 18, ' ');
    for (char& byte : text) byte = static_cast<char>('0' + random() % 10);
    text[random() % text.size()] = '.';
    ASSERT_EQ(read_number(text).to_double(), std::strtod(text.c_str(), nullptr)) << text;
    ASSERT_TRUE(read_number(text + ':').is_null()) << text;
  }
}

TEST(ReadNumber, AcceptsOnlyTheSpecifiedDecimalSeparator) {
  EXPECT_EQ(read_number("-2,5", DecimalSeparator::comma).to_double(), -2.5);
  EXPECT_EQ(read_number("1234567,125", DecimalSeparator::either).to_double(), 1234567.125);
  EXPECT_TRUE(read_number("2.5", DecimalSeparator::comma).is_null());
  EXPECT_TRUE(read_number("1.234,5", DecimalSeparator::either).is_null());
  for (const char* text : {"2,5", "nan", "inf", "0x10", "1e999", ""})
    EXPECT_TRUE(read_number(text).is_null()) << text;
}

}  // namespace
}  // namespace millrace::test
