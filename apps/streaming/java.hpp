// Java's string and number conversions, as far as they affect a job's output.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace apps::streaming::java {

/// String.trim(): removes leading and trailing spaces and control characters.
std::string_view trim(std::string_view text);
std::string to_lower_case(std::string_view text);

/// Long.parseLong(): accepts a sign, but no whitespace.
std::optional<std::int64_t> parse_long(std::string_view text);
std::optional<double> parse_double(std::string_view text);
/// Double.toString(): for example `2.0`, `1.0E7` or `1.0E-4`.
std::string to_string(double number);

/// Replaces invalid UTF-8 with U+FFFD, as a round trip through a Java String does. The result is a
/// view of `bytes` or of `storage`.
std::string_view sanitize_utf8(std::string_view bytes, std::string& storage);
/// `text` must be valid UTF-8.
std::u16string to_utf16(std::string_view text);

}  // namespace apps::streaming::java
