#include "millrace/formats/parquet/writer/text_numbers.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "millrace/columnar/cast.hpp"
#include "millrace/formats/column_statistics.hpp"

namespace millrace::parquet_writer {
namespace {

bool has_fixed_notation(double value) {
  return value == 0 || (std::abs(value) >= 1e-6 && std::abs(value) < 1e20);
}

char* print_literal(const Number& number, char* output) {
  if (number.is_null() || number.is_integer()) return number.print(output);
  const double value = number.to_double();
  if (!has_fixed_notation(value)) return Number(value).print(output);
  return std::to_chars(output, output + Number::max_text_size, value, std::chars_format::fixed).ptr;
}

/// Whether print_literal() gives `literal` for the float `number` that was parsed from it.
bool is_reproducible(const Number& number, std::string_view literal) {
  if (literal.size() > std::numeric_limits<double>::digits10) {
    std::array<char, Number::max_text_size> text{};
    return literal == std::string_view(text.data(), print_literal(number, text.data()));
  }
  // A double keeps all digits of so short a literal, so only its form matters.
  const std::string_view digits = literal.substr(literal.front() == '-' ? 1 : 0);
  const bool has_plain_start = digits[0] > '0' || digits.starts_with("0.");
  return has_plain_start && digits.back() > '0' && has_fixed_notation(number.to_double()) &&
         find_byte(digits, 'e') == digits.size() && find_byte(digits, 'E') == digits.size();
}

}  // namespace

std::optional<TextNumbers> parse_text_numbers(const Column& cells, DecimalSeparator separator,
                                              Arena& arena) {
  const std::span texts = cells.get_values<std::string_view>();
  const std::span numbers = allocate_array<Number>(arena, texts.size());
  const std::span has_literal = allocate_array<std::uint64_t>(arena, texts.size() / 64 + 1);
  std::ranges::fill(has_literal, 0);
  for (std::size_t row = 0; row < texts.size(); ++row) {
    const std::string_view text = texts[row];
    Number& number = numbers[row] = read_number(text, separator);
    if (number.is_int64() && is_plain_integer(text)) [[likely]]
      continue;
    if (text.empty()) continue;
    if (number.kind() == Number::Kind::float64 && separator == DecimalSeparator::point &&
        is_reproducible(number, text))
      continue;
    number = parse_lossless_number(text, separator);
    if (number.is_null()) return std::nullopt;
    has_literal[row / 64] |= std::uint64_t{1} << row % 64;
  }
  return TextNumbers{{DataType::number, numbers.data(), numbers.size(), cells.get_validity()},
                     {DataType::binary, texts.data(), texts.size(), has_literal.data()}};
}

std::span<std::string_view> format_numbers(const Column& cells, Arena& arena) {
  const std::span texts = allocate_array<std::string_view>(arena, cells.size());
  char* next = arena.allocate(cells.size() * Number::max_text_size);
  for (std::size_t row = 0; const Number& number : cast_to_numbers(cells, arena)) {
    char* const begin = std::exchange(next, print_literal(number, next));
    texts[row++] = {begin, next};
  }
  return texts;
}

}  // namespace millrace::parquet_writer
