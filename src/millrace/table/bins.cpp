#include "millrace/table/bins.hpp"

#include <cmath>

#include "millrace/util/read_number.hpp"

namespace millrace::table {
namespace {

/// Integers below this are exact as doubles, and stay distinct when divided by a power of ten.
constexpr double max_units = 1e15;
/// The exponent of the largest power of ten that is exact as a double.
constexpr int max_decimal_exponent = 22;

}  // namespace

std::optional<Bins> Bins::parse_width(std::string_view text) {
  const double width = read_number(text, DecimalSeparator::either).to_double();
  double scale = 1;
  for (int exponent = 0; width > 0 && exponent <= max_decimal_exponent; ++exponent, scale *= 10) {
    const double units = std::round(width * scale);
    if (units < max_units && units / scale == width)
      return Bins(static_cast<std::int64_t>(units), scale);
  }
  return std::nullopt;
}

std::optional<std::int64_t> Bins::find_bin(const Number& number) const {
  if (number.is_int64() && scale_ == 1)
    return number.int64() / units_ - (number.int64() % units_ < 0 ? 1 : 0);
  const double value = number.to_double();
  if (!(std::abs(value * scale_) < max_units)) return std::nullopt;
  const auto nearest = static_cast<std::int64_t>(value * scale_ / static_cast<double>(units_) +
                                                 std::copysign(0.5, value));
  double edge = static_cast<double>(nearest * units_) / scale_;
  if (number.kind() == Number::Kind::float32) edge = static_cast<float>(edge);
  return nearest - (value < edge ? 1 : 0);
}

Number Bins::get_lower_edge(std::int64_t bin) const {
  if (scale_ == 1) return Number::from_int128(Int128{bin} * units_);
  return Number(static_cast<double>(bin * units_) / scale_);
}

}  // namespace millrace::table
