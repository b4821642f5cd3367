#include "millrace/util/read_number.hpp"

#include <algorithm>
#include <initializer_list>
#include <limits>
#include <string>
#include <utility>

#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

constexpr std::size_t thousands_group_size = 3;

std::string_view strip_sign(std::string_view text) {
  return text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
}

std::size_t count_leading_digits(std::string_view text) {
  return static_cast<std::size_t>(
      std::ranges::find_if(text, [](char byte) { return byte < '0' || byte > '9'; }) -
      text.begin());
}

/// Compares ASCII letters case-insensitively. `keywords` must be in lower case.
bool matches_keyword(std::string_view text, std::initializer_list<std::string_view> keywords) {
  const auto to_lower = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte; };
  return std::ranges::any_of(keywords, [&](std::string_view keyword) {
    return std::ranges::equal(text, keyword, {}, to_lower);
  });
}

/// Returns the length of the digit group that `digits` starts with, or 0 if a thousands separator
/// cannot follow that group.
std::size_t get_leading_group_size(std::string_view digits) {
  const std::size_t size = count_leading_digits(digits);
  return size <= thousands_group_size && !digits.starts_with('0') ? size : 0;
}

/// Returns a null Number if `digits` is empty or the value exceeds 96 bits.
Number parse_integer(std::string_view digits, bool is_negative) {
  if (const auto magnitude = parse_number<std::uint64_t>(digits))
    return Number::from_int128(is_negative ? -Int128{*magnitude} : Int128{*magnitude});
  constexpr Int128 limit = Int128{1} << 95;
  Int128 magnitude = 0;
  for (const char digit : digits) {
    magnitude = magnitude * 10 + (digit - '0');
    if (magnitude >= limit) return {};
  }
  return digits.empty() ? Number() : Number::from_int128(is_negative ? -magnitude : magnitude);
}

/// The fast path for `INTEGER.FRACTION` of 8 to 16 bytes, in which each part has 1 to 8 digits. The
/// digits and the power of ten are exact doubles, so their quotient is correctly rounded.
std::optional<double> parse_short_decimal(std::string_view text, std::size_t integer_size) {
  const std::size_t fraction_size = text.size() - integer_size - 1;
  if (text.size() < 8 || text.size() > 16 || integer_size - 1 >= 8 || fraction_size - 1 >= 8)
    return std::nullopt;
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t integer = (load<std::uint64_t>(text.data()) ^ ones * '0')
                                << (64 - 8 * integer_size);
  const std::uint64_t fraction = (load<std::uint64_t>(text.data() + text.size() - 8) ^ ones * '0') &
                                 UINT64_MAX << (64 - 8 * fraction_size);
  if ((((fraction + ones * 0x76) | fraction) & ones * 0x80) != 0) return std::nullopt;
  static constexpr std::array<std::int64_t, 9> scales{
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  const std::int64_t scale = scales[fraction_size];
  return static_cast<double>(detail::combine_digits(integer) * scale +
                             detail::combine_digits(fraction)) /
         static_cast<double>(scale);
}

}  // namespace

std::string_view describe_number_error(NumberError error) {
  switch (error) {
    case NumberError::not_a_number:
      return "is not a number";
    case NumberError::wrong_decimal_separator:
      return "is not a number; specify its decimal separator with --decimal";
    case NumberError::ambiguous_decimal_separator:
      return "has either a decimal mark or a thousands separator; pass --decimal point or "
             "--decimal comma";
    case NumberError::integer_overflow:
      return "is an integer of more than 96 bits, which cannot be represented exactly";
  }
  std::unreachable();
}

bool is_missing_marker(std::string_view text) {
  return text == "\\N" ||
         matches_keyword(text, {"na", "n/a", "#n/a", "null", "nan", "-nan", "+nan"});
}

bool is_integer_literal(std::string_view text) {
  const std::string_view digits = strip_sign(text);
  return !digits.empty() && count_leading_digits(digits) == digits.size();
}

bool is_ambiguous_number(std::string_view text) {
  const std::string_view digits = strip_sign(text);
  const std::size_t separator_index = get_leading_group_size(digits);
  return separator_index != 0 && digits.size() == separator_index + 1 + thousands_group_size &&
         is_decimal_separator(digits[separator_index], DecimalSeparator::either) &&
         count_leading_digits(digits.substr(separator_index + 1)) == thousands_group_size;
}

std::optional<std::string> remove_thousands_separators(std::string_view text) {
  std::string_view suffix = strip_sign(text);
  const std::size_t group_size = get_leading_group_size(suffix);
  suffix.remove_prefix(group_size);
  if (group_size == 0 || !suffix.starts_with('.')) return std::nullopt;
  std::string result(text.substr(0, text.size() - suffix.size()));
  for (; suffix.starts_with('.'); suffix.remove_prefix(1 + thousands_group_size)) {
    if (count_leading_digits(suffix.substr(1)) != thousands_group_size) return std::nullopt;
    result += suffix.substr(1, thousands_group_size);
  }
  if (!suffix.empty() && !suffix.starts_with(',')) return std::nullopt;
  result += suffix;
  return result;
}

std::expected<Number, NumberError> detail::parse_special_cell(std::string_view cell,
                                                              DecimalSeparator separator) {
  cell = trim_whitespace(cell);
  if (cell.empty()) return Number();
  if (separator == DecimalSeparator::either && is_ambiguous_number(cell))
    return std::unexpected(NumberError::ambiguous_decimal_separator);
  if (const Number number = read_number(cell, separator); !number.is_null()) return number;
  if (is_missing_marker(cell)) return Number();
  if (matches_keyword(strip_sign(cell), {"inf", "infinity"})) {
    constexpr double infinity = std::numeric_limits<double>::infinity();
    return Number(cell.starts_with('-') ? -infinity : infinity);
  }
  if (is_integer_literal(cell)) return std::unexpected(NumberError::integer_overflow);
  const auto ungrouped = remove_thousands_separators(cell);
  if (ungrouped && separator == DecimalSeparator::comma)
    return parse_numeric_cell(*ungrouped, separator);
  const bool has_other_separator =
      !read_number(ungrouped ? *ungrouped : cell, DecimalSeparator::either).is_null();
  return std::unexpected(has_other_separator ? NumberError::wrong_decimal_separator
                                             : NumberError::not_a_number);
}

Number detail::parse_general_number(std::string_view text, DecimalSeparator separator) {
  const bool is_negative = text.starts_with('-');
  if (is_negative || text.starts_with('+')) text.remove_prefix(1);
  const std::size_t digit_count = count_leading_digits(text);
  if (digit_count == text.size()) return parse_integer(text, is_negative);
  const char next = text[digit_count];
  if (!is_decimal_separator(next, separator) && (digit_count == 0 || (next != 'e' && next != 'E')))
    return {};
  if (is_decimal_separator(next, separator)) {
    if (const auto value = parse_short_decimal(text, digit_count))
      return Number(is_negative ? -*value : *value);
  }
  std::string with_point;
  if (next == ',') {
    with_point = text;
    with_point[digit_count] = '.';
    text = with_point;
  }
  const auto value = parse_number<double>(text);
  return value ? Number(is_negative ? -*value : *value) : Number();
}

}  // namespace millrace
