#include "millrace/util/number.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// The fast path for prices and other short decimals. Returns null unless `value` is the double
/// nearest to a number with at most 9 integer digits and 6 fraction digits. No other decimal of up
/// to 15 digits parses to the same double, so this one is the shortest.
char* print_short_decimal(char* output, double value) {
  constexpr std::uint32_t scale = 1'000'000;
  const double magnitude = std::abs(value);
  if (!(magnitude < 1e9)) return nullptr;
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): the next line verifies the result.
  const auto scaled = static_cast<std::int64_t>(magnitude * scale + 0.5);
  if (static_cast<double>(scaled) / scale != magnitude) return nullptr;
  if (std::signbit(value)) *output++ = '-';
  output = std::to_chars(output, output + 10, static_cast<std::uint32_t>(scaled / scale)).ptr;
  const auto fraction = static_cast<std::uint32_t>(scaled % scale);
  if (fraction == 0) return output;
  // Adding `scale` keeps the leading zeros; the point then replaces its 1.
  char* end = std::to_chars(output, output + 7, scale + fraction).ptr;
  *output = '.';
  while (end[-1] == '0') --end;
  return end;
}

/// Writes the shortest text that parses back to `value`. As in Python, the notation is fixed for
/// decimal exponents from -4 to 15, and scientific otherwise.
template <std::floating_point Float>
char* print_float(char* output, Float value) {
  char* const limit = output + Number::max_text_size;
  const Float magnitude = std::abs(value);
  if (magnitude != 0 &&
      !(magnitude >= static_cast<Float>(1e-4) && magnitude < static_cast<Float>(1e16)))
    return std::to_chars(output, limit, value, std::chars_format::scientific).ptr;
  if constexpr (std::same_as<Float, double>) {
    if (char* const end = print_short_decimal(output, value)) return end;
  } else if (magnitude > 0x1p24F) {
    // Fixed notation would print the exact integer, whose last digits are not significant.
    double shortest = 0;
    std::from_chars(output, std::to_chars(output, limit, value, std::chars_format::scientific).ptr,
                    shortest);
    return std::to_chars(output, limit, shortest, std::chars_format::fixed).ptr;
  }
  return std::to_chars(output, limit, value, std::chars_format::fixed).ptr;
}

}  // namespace

Number Number::from_int128(Int128 value) {
  const Number number(Kind::integer, value);
  if (number.integer() != value)
    throw Error(std::format("the integer {} exceeds the limit of 96 bits", value));
  return number;
}

char* Number::print(char* output) const {
  if (is_null()) return output;
  if (is_int64()) return std::to_chars(output, output + max_text_size, int64()).ptr;
  if (is_integer()) return std::format_to(output, "{}", integer());
  if (kind_ == Kind::float32) return print_float(output, static_cast<float>(to_double()));
  return print_float(output, to_double());
}

}  // namespace millrace
