#include "millrace/columnar/cast.hpp"

#include <array>
#include <charconv>
#include <format>

#include "millrace/columnar/fixed_point.hpp"
#include "millrace/columnar/json_text.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_scalar_text_size =
    std::max({Number::max_text_size, max_fixed_point_text_size, max_temporal_text_size});

/// Writes the canonical text of a fixed-size cell to padded memory, and returns the end.
template <class T>
char* print_scalar(const T& value, char* output) {
  if constexpr (std::is_same_v<T, bool>) {
    return copy_to_padded(output, value ? "TRUE" : "FALSE");
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_chars(output, output + max_scalar_text_size, value).ptr;
  } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, Number>) {
    return Number(value).print(output);
  } else if constexpr (std::is_same_v<T, FixedPoint>) {
    return print_fixed_point(value, output);
  } else {
    return print_temporal(value, output);
  }
}

void append_escaped_bytes(std::string_view bytes, Buffer& output) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  char* next = output.prepare_append(4 * bytes.size());
  for (const char byte : bytes) {
    const auto code = static_cast<unsigned char>(byte);
    if (code >= ' ' && code <= '~' && byte != '\\' && byte != '"' && byte != '\'') {
      *next++ = byte;
    } else {
      next =
          std::ranges::copy(std::array{'\\', 'x', digits[code / 16], digits[code % 16]}, next).out;
    }
  }
  output.commit_append(next);
}

}  // namespace

std::span<const Number> cast_to_numbers(const Column& column, Arena& arena) {
  if (column.type() == DataType::number) return column.get_values<Number>();
  const std::span numbers = allocate_array<Number>(arena, column.size());
  visit_type(column.type(), [&]<class T> {
    if constexpr (std::is_arithmetic_v<T>) {
      for (Number* next = numbers.data(); const T value : column.get_values<T>())
        *next++ = Number(value);
    } else if constexpr (std::is_same_v<T, FixedPoint>) {
      for (std::size_t row = 0; row < column.size(); ++row)
        if (!column.is_null(row)) numbers[row] = to_number(column.get_values<T>()[row]);
    } else {
      throw Error(std::format("a value of type {} is not a number", get_type_name(column.type())));
    }
  });
  if (column.get_validity() == nullptr) return numbers;
  for (std::size_t row = 0; row < column.size(); ++row)
    if (column.is_null(row)) numbers[row] = {};
  return numbers;
}

std::span<const Number> cast_to_numbers(
    const Column& column, DecimalSeparator separator, Arena& arena,
    const std::function<void(std::size_t, NumberError)>& handle_error) {
  if (is_numeric_type(column.type())) return cast_to_numbers(column, arena);
  if (!is_string_like(column.type())) {
    const std::span nulls = allocate_array<Number>(arena, column.size());
    std::ranges::fill(nulls, Number());
    for (std::size_t row = 0; row < column.size(); ++row)
      if (!column.is_null(row)) handle_error(row, NumberError::not_a_number);
    return nulls;
  }
  const std::span cells = column.get_values<std::string_view>();
  const std::span numbers = allocate_array<Number>(arena, cells.size());
  for (std::size_t row = 0; row < cells.size(); ++row) {
    // The common case bypasses std::expected, whose copy stalls on store forwarding.
    Number& number = numbers[row] = read_number(cells[row], separator);
    if (is_unambiguous_number(number, separator)) [[likely]]
      continue;
    const auto parsed = parse_numeric_cell(cells[row], separator);
    if (!parsed) handle_error(row, parsed.error());
    number = parsed.value_or(Number());
  }
  return numbers;
}

std::string to_canonical_text(const Number& number) {
  std::array<char, Number::max_text_size> text{};
  return {text.data(), number.print(text.data())};
}

std::span<const std::string_view> cast_to_text(const Column& column, Arena& arena) {
  if (is_string_like(column.type())) return column.get_values<std::string_view>();
  const std::span texts = allocate_array<std::string_view>(arena, column.size());
  visit_type(column.type(), [&]<class T> {
    if constexpr (std::is_same_v<T, std::string_view>) {
      Buffer text;
      for (std::size_t row = 0; row < column.size(); ++row) {
        text.clear();
        append_canonical_text(column, row, text);
        texts[row] = arena.copy(text.view());
      }
    } else {
      char* next = arena.allocate(column.size() * max_scalar_text_size);
      for (std::size_t row = 0; row < column.size(); ++row) {
        char* const begin = next;
        if (!column.is_null(row)) next = print_scalar(column.get_values<T>()[row], next);
        texts[row] = {begin, next};
      }
    }
  });
  return texts;
}

void append_canonical_text(const Column& column, std::size_t row, Buffer& output) {
  if (column.is_null(row)) return;
  if (column.type() == DataType::nested) return append_json_value(column, row, output);
  visit_type(column.type(), [&]<class T> {
    const T& value = column.get_values<T>()[row];
    if constexpr (std::is_same_v<T, std::string_view>) {
      if (column.type() == DataType::binary) return append_escaped_bytes(value, output);
      output.append(value);
    } else {
      output.commit_append(print_scalar(value, output.prepare_append(max_scalar_text_size)));
    }
  });
}

}  // namespace millrace
