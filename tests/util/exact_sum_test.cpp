#include "millrace/util/exact_sum.hpp"

#include <cfloat>
#include <cmath>
#include <random>

#include "support/support.hpp"

namespace millrace::test {
namespace {

/// Adds the terms in two parts, one of which is serialized and deserialized.
double sum_in_two_parts(const std::vector<double>& terms, std::size_t split_index = 1) {
  std::array<ExactSum, 2> parts;
  for (std::size_t i = 0; i < terms.size(); ++i) parts.at(i < split_index ? 0 : 1) += terms[i];
  return (parts[0] + deserialize<ExactSum>(serialize(parts[1]))).value();
}

TEST(ExactSum, RoundsOnceToTheNearestEven) {
  EXPECT_EQ(sum_in_two_parts(std::vector(10, 0.1)), 1);
  EXPECT_EQ(sum_in_two_parts({1, 0x1p-53}), 1);
  EXPECT_EQ(sum_in_two_parts({1, 0x1p-53, 0x1p-900}), 1 + 0x1p-52);
  EXPECT_EQ(sum_in_two_parts({-1, -0x1p-53, -0x1p-900}), -1 - 0x1p-52);
  EXPECT_EQ(sum_in_two_parts({1 + 0x1p-52, 0x1p-53, -0x1p-900}), 1 + 0x1p-52);
}

TEST(ExactSum, SpansAllDoubles) {
  EXPECT_EQ(sum_in_two_parts({DBL_MAX, DBL_MAX, DBL_TRUE_MIN, -DBL_MAX, -DBL_MAX}), DBL_TRUE_MIN);
  EXPECT_EQ(sum_in_two_parts({DBL_MIN, -DBL_TRUE_MIN}), std::nextafter(DBL_MIN, 0));
  EXPECT_EQ(sum_in_two_parts({DBL_MAX, DBL_MAX}), HUGE_VAL);
  EXPECT_EQ(sum_in_two_parts({1, -HUGE_VAL}), -HUGE_VAL);
  EXPECT_TRUE(std::isnan(sum_in_two_parts({HUGE_VAL, -HUGE_VAL})));
  EXPECT_TRUE(std::isnan(sum_in_two_parts({1, NAN})));
}

TEST(ExactSum, CancelsTermsExactlyInAnyOrder) {
  std::mt19937_64 random(1);
  for (const int spread : {1, 20, 60, 80, 1000}) {
    const auto generate_term = [&] {
      return std::ldexp(std::uniform_real_distribution(-1.0, 1.0)(random),
                        std::uniform_int_distribution(-spread, spread)(random));
    };
    for (int round = 0; round < 200; ++round) {
      std::vector terms{generate_term(), generate_term()};
      const double expected = terms[0] + terms[1];
      for (int i = 0; i < 40; ++i)
        terms.insert(terms.end(), {terms.emplace_back(generate_term()) * -1});
      std::ranges::shuffle(terms, random);
      ASSERT_EQ(sum_in_two_parts(terms, random() % terms.size()), expected) << spread;
    }
  }
}

TEST(ExactSum, SumsIntegersExactly) {
  ExactSum sum;
  for (const Number term : {Number(UINT64_MAX), Number(INT64_MAX), Number(), Number(-2)})
    sum += term;
  EXPECT_TRUE(sum.number().integer() == Int128{UINT64_MAX} + INT64_MAX - 2);
  EXPECT_FALSE((sum += 0.0).number().is_integer());
}

}  // namespace
}  // namespace millrace::test
