// HTML fragments with automatic escaping, and human-readable formatting of numbers.
#pragma once

#include <format>
#include <string>
#include <string_view>
#include <type_traits>

namespace apps::report {

struct Html {
  Html& operator+=(const Html& other) {
    markup += other.markup;
    return *this;
  }

  std::string markup;
};

/// The result is safe as element content and as a quoted attribute value.
std::string escape_html(std::string_view text);
inline const std::string& escape_html(const Html& html) { return html.markup; }
template <class Number>
  requires std::is_arithmetic_v<Number>
Number escape_html(Number number) {
  return number;
}

/// Like std::format(), but escapes every argument that is text. `pattern` is a literal.
template <class... Arguments>
Html html(const char* pattern, const Arguments&... arguments) {
  const auto format = [pattern](const auto&... values) {
    return std::vformat(pattern, std::make_format_args(values...));
  };
  return {format(escape_html(arguments)...)};
}

/// Formats a user's key, path or name as inline code.
inline Html format_code(std::string_view text) { return html("<code>{}</code>", text); }

std::string format_bytes(double bytes);
std::string format_seconds(double seconds);
/// Such as `1,234,567`.
std::string format_count(double count);
std::string format_count(std::uint64_t count);
/// Such as `1 rank` or `1,000 ranks`.
std::string format_quantity(std::size_t count, std::string_view noun);
std::string format_percent(double numerator, double denominator);

inline double divide_or_zero(double numerator, double denominator) {
  return denominator > 0 ? numerator / denominator : 0;
}

}  // namespace apps::report
