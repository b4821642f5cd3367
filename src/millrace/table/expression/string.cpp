// The string functions. Positions and lengths count Unicode code points.
#include <unicode/uchar.h>
#include <unicode/utf8.h>

#include <array>
#include <bit>
#include <format>

#include "millrace/table/expression/conversion.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/table/expression/kernel.hpp"
#include "millrace/table/expression/utf8.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

/// The limit on a constant result, which is kept for the entire job.
constexpr std::size_t max_constant_size = 1_MiB;

Operand compile_length(Builder& builder, const Operands& operands) {
  return builder.add_operation("length", DataType::int64, {require_string(builder, operands[0])},
                               make_kernel<std::string_view>([](Cursor, std::string_view text) {
                                 return static_cast<std::int64_t>(count_characters(text));
                               }));
}

/// Decodes the character that `text` starts with, and removes it. It is negative if it is invalid.
UChar32 pop_code_point(std::string_view& text) {
  const auto* const bytes = std::bit_cast<const std::uint8_t*>(text.data());
  const auto available =
      static_cast<std::int32_t>(std::min<std::size_t>(text.size(), U8_MAX_LENGTH));
  std::int32_t size = 0;
  UChar32 code_point = 0;
  U8_NEXT(bytes, size, available, code_point);
  text.remove_prefix(static_cast<std::size_t>(size));
  return code_point;
}

char* append_code_point(char* output, UChar32 code_point) {
  auto* const bytes = std::bit_cast<std::uint8_t*>(output);
  std::int32_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, code_point);
  return output + size;
}

/// Maps each code point on its own, as DuckDB does. Invalid bytes are copied.
template <bool is_upper>
std::string_view convert_case(Cursor cursor, std::string_view text) {
  // At worst, a character of two bytes becomes one of three.
  char* const begin = cursor.get_arena().allocate(text.size() + text.size() / 2);
  char* output = begin;
  while (!text.empty()) {
    if (const char byte = text.front(); (byte & 0x80) == 0) [[likely]] {
      const bool is_converted = is_upper ? byte >= 'a' && byte <= 'z' : byte >= 'A' && byte <= 'Z';
      *output++ = static_cast<char>(byte ^ (is_converted ? 0x20 : 0));
      text.remove_prefix(1);
      continue;
    }
    const char* const character = text.data();
    if (const UChar32 code_point = pop_code_point(text); code_point < 0) {
      output = std::copy(character, text.data(), output);
    } else if (is_upper && code_point == U'ß') {
      output = append_code_point(output, U'ẞ');  // ICU has no mapping to one code point.
    } else {
      output = append_code_point(output, is_upper ? u_toupper(code_point) : u_tolower(code_point));
    }
  }
  return {begin, output};
}

template <bool is_upper>
Operand compile_case_conversion(Builder& builder, const Operands& operands) {
  return builder.add_operation(is_upper ? "upper" : "lower", DataType::string,
                               {require_string(builder, operands[0])},
                               make_kernel<std::string_view>(convert_case<is_upper>));
}

/// Removes the characters at both ends of `text` for which `is_removed(character)` holds.
std::string_view trim_characters(std::string_view text, auto is_removed) {
  while (!text.empty()) {
    const std::string_view first = text.substr(0, std::max(get_prefix_size(text, 1), 1UZ));
    if (!is_removed(first)) break;
    text.remove_prefix(first.size());
  }
  while (!text.empty()) {
    std::size_t offset = text.size() - 1;
    while (offset != 0 && !is_character_start(text[offset])) --offset;
    if (!is_removed(text.substr(offset))) break;
    text = text.substr(0, offset);
  }
  return text;
}

bool is_space_separator(std::string_view character) {
  if (character.size() == 1) return character.front() == ' ';
  const UChar32 code_point = pop_code_point(character);
  return code_point >= 0 && u_charType(code_point) == U_SPACE_SEPARATOR;
}

Operand compile_trim(Builder& builder, const Operands& operands) {
  const Operand operand = require_string(builder, operands[0]);
  if (operands.size() == 1) {
    return builder.add_operation("trim", DataType::string, {operand},
                                 make_kernel<std::string_view>([](Cursor, std::string_view text) {
                                   return trim_characters(text, is_space_separator);
                                 }));
  }
  return builder.add_operation(
      "trim", DataType::string, {operand, require_string(builder, operands[1])},
      make_kernel<std::string_view, std::string_view>(
          [](Cursor, std::string_view text, std::string_view removed) {
            return trim_characters(
                text, [=](std::string_view character) { return removed.contains(character); });
          }));
}

/// `start` is one-based, and counts from the end if it is negative. A negative `length` selects the
/// characters before `start`.
std::string_view extract_substring(Cursor /*cursor*/, std::string_view text, std::int64_t start,
                                   std::int64_t length) {
  constexpr std::int64_t limit = std::int64_t{1} << 40;
  start = std::clamp(start, -limit, limit);
  const std::int64_t first =
      start < 0 ? start + static_cast<std::int64_t>(count_characters(text)) : start - 1;
  const std::int64_t end = first + std::clamp(length, -2 * limit, 2 * limit);
  const auto to_index = [](std::int64_t position) {
    return static_cast<std::size_t>(std::max<std::int64_t>(position, 0));
  };
  return slice_characters(text, to_index(std::min(first, end)), to_index(std::max(first, end)));
}

Operand compile_substr(Builder& builder, const Operands& operands) {
  return builder.add_operation(
      "substr", DataType::string,
      {require_string(builder, operands[0]), require_integer(builder, operands[1]),
       operands.size() == 3 ? require_integer(builder, operands[2])
                            : builder.add_constant(std::int64_t{INT64_MAX})},
      make_kernel<std::string_view, std::int64_t, std::int64_t>(extract_substring));
}

/// Compiles `COL:FIRST-LAST`, which applies to the trimmed text of a value of any type.
Operand compile_character_range(Builder& builder, const Operands& operands) {
  const auto get_position = [&](std::size_t index) {
    return static_cast<std::size_t>(
        require_integer(builder, operands[index])->get_constant<std::int64_t>());
  };
  const std::size_t first = get_position(1);
  const std::size_t last = operands.size() == 3 ? get_position(2) : SIZE_MAX;
  if (first == 0 || last < first)
    builder.reject_call("the character range FIRST-LAST requires 1 <= FIRST <= LAST");
  return builder.add_operation(std::format("characters {} {}", first, last), DataType::text,
                               {convert_to(builder, operands[0], DataType::string)},
                               make_kernel<std::string_view>([=](Cursor, std::string_view text) {
                                 return slice_characters(trim_whitespace(text), first - 1, last);
                               }));
}

/// `index` is one-based, and counts from the end if it is negative. An empty `separator` splits
/// `text` into characters.
std::string_view extract_part(Cursor /*cursor*/, std::string_view text, std::string_view separator,
                              std::int64_t index) {
  const auto find_end = [&](std::size_t begin) {
    if (separator.empty()) return begin + get_prefix_size(text.substr(begin), 1);
    return std::min(text.find(separator, begin), text.size());
  };
  if (separator.empty() && !text.empty() && !is_character_start(text.front())) return {};
  if (index < 0) {
    index += 2;
    for (std::size_t end = find_end(0); end != text.size(); end = find_end(end + separator.size()))
      ++index;
  }
  for (std::size_t begin = 0; index > 0; --index) {
    const std::size_t end = find_end(begin);
    if (index == 1) return text.substr(begin, end - begin);
    if (end == text.size()) break;
    begin = end + separator.size();
  }
  return {};
}

Operand compile_split_part(Builder& builder, const Operands& operands) {
  return builder.add_operation(
      "split_part", DataType::string,
      {require_string(builder, operands[0]), require_string(builder, operands[1]),
       require_integer(builder, operands[2])},
      make_kernel<std::string_view, std::string_view, std::int64_t>(extract_part));
}

std::string_view concatenate_arguments(Cursor cursor) {
  const auto get_text = [&](const Column& column) {
    return Cells<std::string_view>(column)[cursor.row];
  };
  std::size_t size = 0;
  for (const Column& argument : cursor.frame.arguments) size += get_text(argument).size();
  const std::size_t max_size = cursor.frame.node.input_index ? max_record_size : max_constant_size;
  if (size > max_size) cursor.reject_row("a string exceeds the limit of " + format_size(max_size));
  char* const begin = cursor.get_arena().allocate(size);
  for (char* output = begin; const Column& argument : cursor.frame.arguments)
    output = copy_to_padded(output, get_text(argument));
  return {begin, size};
}

Operand compile_concatenation(Builder& builder, const Operands& operands) {
  Operands strings;
  for (const Operand operand : operands)
    strings.push_back(convert_to(builder, operand, DataType::string));
  return builder.add_operation("||", DataType::string, std::move(strings),
                               make_kernel<>(concatenate_arguments));
}

}  // namespace

Operand compile_lower(Builder& builder, const Operands& operands) {
  return compile_case_conversion<false>(builder, operands);
}

std::span<const Function> get_string_functions() {
  static constexpr auto functions = std::to_array<Function>({
      {"length", 1, 1, compile_length},
      {"lower", 1, 1, compile_lower},
      {"upper", 1, 1, compile_case_conversion<true>},
      {"trim", 1, 2, compile_trim},
      {"substr", 2, 3, compile_substr},
      {"character range", 2, 3, compile_character_range},
      {"split_part", 3, 3, compile_split_part},
      {"||", 2, Function::variadic, compile_concatenation},
  });
  return functions;
}

}  // namespace millrace::expression
