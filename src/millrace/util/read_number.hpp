// Parsing of text cells as numbers.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <expected>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/util/number.hpp"

namespace millrace {

constexpr bool is_decimal_separator(char byte, DecimalSeparator separator) {
  return separator == DecimalSeparator::either ? byte == '.' || byte == ','
                                               : byte == static_cast<char>(separator);
}

/// The reason why a cell that is not a missing value has no numeric value.
enum class NumberError : std::uint8_t {
  not_a_number,
  wrong_decimal_separator,
  ambiguous_decimal_separator,
  integer_overflow,
};

/// Returns the predicate of an error message whose subject is the cell, such as "is not a number".
std::string_view describe_number_error(NumberError error);

/// Whether `text` is `\N` or, in any letter case, `NA`, `N/A`, `#N/A`, `null` or `[+-]NaN`.
bool is_missing_marker(std::string_view text);

/// Whether `text` matches `[+-]DIGITS`, of any length.
bool is_integer_literal(std::string_view text);

/// Whether the only point or comma in `text` can be either a decimal or a thousands separator,
/// as in `1.200` and `1,200`.
bool is_ambiguous_number(std::string_view text);

/// Returns `1234,5` for `1.234,5`, or nullopt unless points divide `text` into thousands.
std::optional<std::string> remove_thousands_separators(std::string_view text);

namespace detail {

Number parse_general_number(std::string_view text, DecimalSeparator separator);
std::expected<Number, NumberError> parse_special_cell(std::string_view cell,
                                                      DecimalSeparator separator);

/// Returns the number whose eight decimal digits are the bytes of `digits`, with the most
/// significant digit in the lowest byte.
inline std::int64_t combine_digits(std::uint64_t digits) {
  digits = (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  digits = (digits * 100 + (digits >> 16)) & 0x0000FFFF0000FFFF;
  return static_cast<std::uint32_t>(digits * 10000 + (digits >> 32));
}

}  // namespace detail

/// Parses `[+-]DIGITS[.DIGITS][e[+-]DIGITS]`, and returns null for any other text. An integer
/// literal yields an exact integer, or null if it exceeds 96 bits; other literals yield the nearest
/// double.
inline Number read_number(std::string_view text,
                          DecimalSeparator separator = DecimalSeparator::point) {
  // Most cells have up to eight bytes, which are parsed as one word with no branch on the length.
  if (text.size() - 1 >= 8 || !is_short_loadable(text))
    return detail::parse_general_number(text, separator);
  constexpr std::uint64_t ones = 0x0101010101010101;
  const auto bytes = load_short<std::uint64_t>(text);
  const std::uint64_t minus = (bytes & 0xFF) == '-' ? 1 : 0;
  const std::uint64_t digits = ((bytes ^ ones * '0') & ~(minus * 0xFF)) << (64 - 8 * text.size());
  const std::uint64_t non_digits = ((digits + ones * 0x76) | digits) & ones * 0x80;
  const std::int64_t sign = 1 - 2 * static_cast<std::int64_t>(minus);
  if (non_digits == 0)
    return text.size() > minus ? Number(sign * detail::combine_digits(digits)) : Number();

  const auto separator_index = static_cast<unsigned>(std::countr_zero(non_digits)) / 8;
  if ((non_digits & (non_digits - 1)) != 0 || text.size() == minus + 1 ||
      !is_decimal_separator(static_cast<char>(digits >> 8 * separator_index ^ '0'), separator))
    return detail::parse_general_number(text, separator);
  static constexpr std::array<double, 8> divisors{1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1};
  const std::uint64_t integer_mask = (std::uint64_t{1} << 8 * separator_index) - 1;
  const std::int64_t units =
      detail::combine_digits((digits & integer_mask) << 8 | (digits & ~integer_mask << 8));
  return Number(static_cast<double>(units) /
                (static_cast<double>(sign) * divisors[separator_index]));
}

/// Whether `number`, a result of read_number(), is also the result of parse_numeric_cell().
inline bool is_unambiguous_number(const Number& number, DecimalSeparator separator) {
  return !number.is_null() && (separator != DecimalSeparator::either || number.is_integer());
}

/// Parses a cell that must be numeric. In addition to read_number(), it trims whitespace, accepts
/// `[+-]inf` and `[+-]infinity` in any letter case, and returns a null Number for an empty cell
/// or a missing-value marker. With DecimalSeparator::comma, points may separate thousands; with
/// DecimalSeparator::either, an ambiguous number is an error.
inline std::expected<Number, NumberError> parse_numeric_cell(std::string_view cell,
                                                             DecimalSeparator separator) {
  const Number number = read_number(cell, separator);
  if (is_unambiguous_number(number, separator)) [[likely]]
    return number;
  return detail::parse_special_cell(cell, separator);
}

/// Whether the integer literal `text` is canonical: no plus sign, leading zero or negative zero.
inline bool is_plain_integer(std::string_view text) {
  const char first = text[text.front() == '-' ? 1 : 0];
  return first != '+' && (first != '0' || text.size() == 1);
}

}  // namespace millrace
