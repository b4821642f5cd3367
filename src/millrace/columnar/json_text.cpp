#include "millrace/columnar/json_text.hpp"

#include <algorithm>
#include <cmath>
#include <format>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/nested.hpp"

namespace millrace {
namespace {

/// Returns the number of leading bytes that are ASCII and need no escape.
std::size_t count_plain_json_bytes(std::string_view text) {
  const auto find_special_bytes = [](Bytes16 bytes) {
    return to_bit_mask((bytes < ' ') | (bytes >= 0x80) | (bytes == '"') | (bytes == '\\'));
  };
  std::size_t count = 0;
  for (; count + 16 <= text.size(); count += 16) {
    if (const unsigned mask = find_special_bytes(load<Bytes16>(text.data() + count)); mask != 0)
      return count + static_cast<std::size_t>(std::countr_zero(mask));
  }
  const std::string_view tail = text.substr(count);
  Bytes16 bytes{};
  if (is_short_loadable(tail)) [[likely]] {
    bytes = load_short(tail);
  } else if (!tail.empty()) {
    std::memcpy(&bytes, tail.data(), tail.size());
  }
  const unsigned mask = find_special_bytes(bytes) | 1U << tail.size();
  return count + static_cast<std::size_t>(std::countr_zero(mask));
}

struct CodePoint {
  unsigned value = 0;
  /// 0 if the bytes are invalid.
  std::size_t size = 0;
};

/// Decodes the multi-byte sequence that starts `text`. It accepts surrogates.
CodePoint decode_multibyte_sequence(std::string_view text) {
  static constexpr std::array<unsigned, 5> min_values{0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text.front());
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  unsigned value = lead & 0x7FU >> size;
  for (const char byte : text.substr(1, size - 1)) {
    if ((byte & 0xC0) != 0x80) return {};
    value = value << 6 | static_cast<unsigned>(byte & 0x3F);
  }
  return value >= min_values[size] && value <= 0x10FFFF ? CodePoint{value, size} : CodePoint{};
}

void append_unicode_escape(unsigned value, Buffer& output) {
  output.commit_append(std::format_to(output.prepare_append(6), "\\u{:04x}", value));
}

/// Appends the first character of `text`, which is not plain, and returns its size.
std::size_t append_special_character(std::string_view text, Buffer& output) {
  constexpr std::string_view escaped = "\n\"\\\t\r\b\f";
  constexpr std::string_view letters = "n\"\\trbf";
  const auto first = static_cast<unsigned char>(text.front());
  if (first < 0x80) {
    const auto* const match = std::ranges::find(escaped, text.front());
    if (match == escaped.end()) {
      append_unicode_escape(first, output);
    } else {
      output.push_back('\\');
      output.push_back(letters[static_cast<std::size_t>(match - escaped.begin())]);
    }
    return 1;
  }
  const CodePoint code_point = decode_multibyte_sequence(text);
  if (code_point.value >= 0xD800 && code_point.value <= 0xDFFF) {
    append_unicode_escape(code_point.value, output);
  } else {
    output.append(code_point.size == 0 ? "\uFFFD" : text.substr(0, code_point.size));
  }
  return std::max(code_point.size, 1UZ);
}

void append_json_number(const Number& number, Buffer& output) {
  if (number.is_null() || (!number.is_integer() && !std::isfinite(number.to_double())))
    return output.append("null");
  char* const begin = output.prepare_append(Number::max_text_size);
  char* const end = number.print(begin);
  output.commit_append(end);
  const auto is_float_marker = [](char byte) { return byte == '.' || byte == 'e'; };
  if (!number.is_integer() && std::none_of(begin, end, is_float_marker)) output.append(".0");
}

/// Copies `json`, with null in place of the bare NaN and Infinity that Python writes.
void append_raw_json(std::string_view json, Buffer& output) {
  if (json.empty()) return output.append("null");
  if (!json.contains("NaN") && !json.contains("Infinity")) return output.append(json);
  for (bool is_in_string = false; !json.empty();) {
    std::size_t size = 0;
    for (const std::string_view literal : {"NaN", "-NaN", "Infinity", "-Infinity"})
      if (!is_in_string && json.starts_with(literal)) size = literal.size();
    if (size != 0) {
      output.append("null");
    } else {
      size = std::min(json.front() == '\\' ? 2UZ : 1UZ, json.size());
      is_in_string ^= json.front() == '"';
      output.append(json.substr(0, size));
    }
    json.remove_prefix(size);
  }
}

/// Appends the canonical text of the cell as a JSON string.
void append_quoted_cell(const Column& column, std::size_t row, Buffer& output) {
  if (is_string_like(column.type()))
    return append_json_string(column.get_values<std::string_view>()[row], output);
  if (is_variable_size(column.type())) {
    Buffer text;
    append_canonical_text(column, row, text);
    return append_json_string(text.view(), output);
  }
  output.push_back('"');
  append_canonical_text(column, row, output);
  output.push_back('"');
}

void append_nested_json(NestedCursor cursor, Buffer& output) {
  ScalarBuffer buffer;
  const std::optional kind = cursor.peek_kind();
  if (!kind) return append_json_value(cursor.read_cell(buffer), 0, output);
  output.push_back(kind == NestedKind::list ? '[' : '{');
  for (NestedCursor children = cursor.read_children(); !children.is_at_end();) {
    if (kind == NestedKind::structure) append_json_string(children.read_name(), output);
    if (kind == NestedKind::map) append_quoted_cell(children.read_cell(buffer), 0, output);
    if (kind != NestedKind::list) output.push_back(':');
    append_json_value(children.read_cell(buffer), 0, output);
    if (!children.is_at_end()) output.push_back(',');
  }
  output.push_back(kind == NestedKind::list ? ']' : '}');
}

}  // namespace

void append_json_string(std::string_view text, Buffer& output) {
  output.push_back('"');
  while (!text.empty()) {
    const std::size_t plain_size = count_plain_json_bytes(text);
    output.append(text.substr(0, plain_size));
    text.remove_prefix(plain_size);
    if (!text.empty()) text.remove_prefix(append_special_character(text, output));
  }
  output.push_back('"');
}

void append_json_value(const Column& column, std::size_t row, Buffer& output) {
  if (column.is_null(row)) return output.append("null");
  visit_type(column.type(), [&]<class T> {
    const T& value = column.get_values<T>()[row];
    if constexpr (std::is_same_v<T, bool>) {
      output.append(value ? "true" : "false");
    } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, Number>) {
      append_json_number(Number(value), output);
    } else if constexpr (std::is_same_v<T, FixedPoint>) {
      append_canonical_text(column, row, output);
    } else {
      if constexpr (std::is_same_v<T, std::string_view>) {
        if (column.type() == DataType::json) return append_raw_json(value, output);
        if (column.type() == DataType::nested)
          return append_nested_json(NestedCursor(value), output);
      }
      append_quoted_cell(column, row, output);
    }
  });
}

}  // namespace millrace
