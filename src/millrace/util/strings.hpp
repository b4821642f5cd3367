// String helpers: joining, parsing and formatting of numbers and sizes, escaping, and trimming.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <format>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>

namespace millrace {

/// Formats each element of `items` as `std::format("{}")` does, with `separator` between them.
std::string join_strings(const std::ranges::input_range auto& items, std::string_view separator) {
  std::string result;
  for (std::string_view prefix; const auto& item : items) {
    result.append(prefix).append(std::format("{}", item));
    prefix = separator;
  }
  return result;
}

/// Returns the value of `text`, or nullopt unless all of it parses as a T.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  T number{};
  const char* const end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, number);
  if (result.ec != std::errc{} || result.ptr != end) return std::nullopt;
  return number;
}

/// Parses a byte count such as `64M`, `1.5G` or `4096`. Units are powers of 1024.
std::optional<std::uint64_t> parse_size(std::string_view text);

/// Returns text such as `512 bytes` or `1.5 GiB`.
std::string format_size(std::uint64_t bytes);

/// Returns text such as `250 ms`, `42.0 s`, `3 min 5 s` or `2 h 10 min`.
std::string format_duration(double seconds);

inline constexpr std::string_view ellipsis = "…";

/// Returns `bytes` as displayable UTF-8, with control characters and invalid bytes escaped as \xNN.
/// The result is truncated with an ellipsis after about `max_size` bytes.
std::string printable(std::string_view bytes, std::size_t max_size = std::string::npos);

/// Returns the size in bytes of the whitespace character that `text` starts with, or 0. Whitespace
/// is space, tab, form feed, and U+00A0 and U+3000 in UTF-8.
constexpr std::size_t get_leading_whitespace_size(std::string_view text) {
  if (text.starts_with(' ') || text.starts_with('\t') || text.starts_with('\f')) return 1;
  if (text.starts_with("\xC2\xA0")) return 2;
  return text.starts_with("\xE3\x80\x80") ? 3 : 0;
}

constexpr bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

/// Whether `byte` is ASCII above the space, and therefore not part of a whitespace character.
constexpr bool is_visible_ascii(char byte) { return static_cast<signed char>(byte) > ' '; }

/// Whether `text` contains U+00A0 or U+3000.
bool has_non_ascii_whitespace(std::string_view text);

std::string_view trim_leading_whitespace(std::string_view text);
std::string_view trim_trailing_whitespace(std::string_view text);

inline std::string_view trim_whitespace(std::string_view text) {
  if (text.empty() || (is_visible_ascii(text.front()) && is_visible_ascii(text.back()))) [[likely]]
    return text;
  return trim_trailing_whitespace(trim_leading_whitespace(text));
}

}  // namespace millrace
