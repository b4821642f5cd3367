#include "millrace/columnar/sort_key_encoder.hpp"

#include "support/support.hpp"

namespace millrace::test {
namespace {

void expect_strictly_ascending(std::span<const std::string_view> keys) {
  for (std::size_t i = 1; i < keys.size(); ++i) EXPECT_LT(keys[i - 1], keys[i]) << "key " << i;
}

TEST(SortKeyEncoderTest, OrdersNumbersExactly) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  SortKeyEncoder encoder;
  for (const Number& number :
       {Number(), Number(-infinity), Number(INT64_MIN), Number(INT64_MIN + 1), Number(-0.5F),
        Number(0), Number(0x1p53), Number((std::int64_t{1} << 53) + 1), Number(UINT64_MAX),
        Number(0x1p64), Number(infinity)}) {
    encoder.append_number(number);
    encoder.end_key();
  }
  expect_strictly_ascending(encoder.finish_keys());
}

}  // namespace
}  // namespace millrace::test
