#include "millrace/columnar/fixed_point.hpp"

#include <algorithm>
#include <charconv>

#include "millrace/columnar/decimal.hpp"

namespace millrace {
namespace {

Uint128 get_magnitude(Int128 value) {
  return value < 0 ? -static_cast<Uint128>(value) : static_cast<Uint128>(value);
}

}  // namespace

std::optional<FixedPoint> rescale(const FixedPoint& value, int scale, int precision) {
  Int128 unscaled = value.unscaled;
  if (scale >= value.scale) {
    if (__builtin_mul_overflow(unscaled, get_power_of_ten(scale - value.scale), &unscaled))
      return std::nullopt;
  } else {
    const Int128 half = get_power_of_ten(value.scale - scale) / 2;
    const Int128 half_count = unscaled / half;
    unscaled = half_count / 2 + half_count % 2;
  }
  if (get_magnitude(unscaled) >= get_magnitude(get_power_of_ten(precision))) return std::nullopt;
  return FixedPoint{unscaled, scale};
}

std::strong_ordering compare_fixed_points(const FixedPoint& left, const FixedPoint& right) {
  if (left.scale == right.scale) return left.unscaled <=> right.unscaled;
  const int scale = std::max(left.scale, right.scale);
  const auto split = [scale](const FixedPoint& value) {
    const Int128 unit = get_power_of_ten(value.scale);
    return std::pair(value.unscaled / unit,
                     value.unscaled % unit * get_power_of_ten(scale - value.scale));
  };
  return split(left) <=> split(right);
}

double to_double(const FixedPoint& value) {
  // The quotient of two exact doubles is correctly rounded.
  if (get_magnitude(value.unscaled) >> 53 == 0 && value.scale <= 18) [[likely]] {
    return static_cast<double>(static_cast<std::int64_t>(value.unscaled)) /
           static_cast<double>(static_cast<std::int64_t>(get_power_of_ten(value.scale)));
  }
  std::array<char, max_fixed_point_text_size> text{};
  double nearest = 0;
  std::from_chars(text.data(), print_fixed_point(value, text.data()), nearest);
  return nearest;
}

Number to_number(const FixedPoint& value) {
  if (value.scale == 0 && get_magnitude(value.unscaled) >> 95 == 0)
    return Number::from_int128(value.unscaled);
  return Number(to_double(value));
}

std::optional<FixedPoint> parse_fixed_point(std::string_view text, int scale,
                                            DecimalSeparator separator) {
  const auto decimal = text.empty() ? std::nullopt : Decimal::parse(text, separator);
  const auto unscaled = decimal ? decimal->round_to_scale(scale) : std::nullopt;
  if (!unscaled) return std::nullopt;
  return rescale({*unscaled, scale}, scale);
}

char* print_fixed_point(const FixedPoint& value, char* output) {
  std::array<char, max_fixed_point_text_size> digits{};
  char* const limit = digits.data() + digits.size();
  const Uint128 magnitude = get_magnitude(value.unscaled);
  char* const end =
      magnitude >> 64 == 0
          ? std::to_chars(digits.data(), limit, static_cast<std::uint64_t>(magnitude)).ptr
          : std::to_chars(digits.data(), limit, magnitude).ptr;
  char* const fraction = end - std::min<std::ptrdiff_t>(value.scale, end - digits.data());
  if (value.unscaled < 0) *output++ = '-';
  if (fraction == digits.data()) *output++ = '0';
  output = std::copy(digits.data(), fraction, output);
  if (value.scale == 0) return output;
  *output++ = '.';
  return std::copy(fraction, end, std::fill_n(output, value.scale - (end - fraction), '0'));
}

}  // namespace millrace
