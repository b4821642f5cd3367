// Conversions of FixedPoint, the cell of a `decimal` column.
#pragma once

#include <array>
#include <compare>
#include <optional>
#include <string_view>

#include "millrace/columnar/schema.hpp"

namespace millrace {

inline constexpr auto powers_of_ten = [] {
  std::array<Int128, FixedPoint::max_precision + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

/// Requires `0 <= exponent <= FixedPoint::max_precision`.
constexpr Int128 get_power_of_ten(int exponent) {
  return powers_of_ten[static_cast<std::size_t>(exponent)];
}

/// Returns `value` with `scale`, rounded half away from zero, or nullopt if it then has more than
/// `precision` digits.
std::optional<FixedPoint> rescale(const FixedPoint& value, int scale,
                                  int precision = FixedPoint::max_precision);

/// Compares by value, at any scales.
std::strong_ordering compare_fixed_points(const FixedPoint& left, const FixedPoint& right);

/// Returns the nearest double.
double to_double(const FixedPoint& value);

/// Returns an integer if the scale is 0 and the value fits, and otherwise the nearest double.
Number to_number(const FixedPoint& value);

/// Parses `[+-]DIGITS[.DIGITS][e[+-]DIGITS]` and rounds it to `scale`. Returns nullopt for other
/// text, and for a result of more than FixedPoint::max_precision digits.
std::optional<FixedPoint> parse_fixed_point(std::string_view text, int scale,
                                            DecimalSeparator separator = DecimalSeparator::point);

inline constexpr std::size_t max_fixed_point_text_size = 48;

/// Writes `value` with all digits of its scale, such as `-0.50`, and returns the end.
char* print_fixed_point(const FixedPoint& value, char* output);

}  // namespace millrace
