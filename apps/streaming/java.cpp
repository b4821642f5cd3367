#include "streaming/java.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <format>

namespace apps::streaming::java {
namespace {

unsigned get_byte(std::string_view text, std::size_t index) {
  return index < text.size() ? static_cast<unsigned char>(text[index]) : 0;
}

struct Sequence {
  std::size_t size;
  bool is_valid;
};

/// Scans the first UTF-8 sequence of `text`. If it is invalid, `size` is the number of bytes that
/// Java replaces with one U+FFFD.
Sequence scan_sequence(std::string_view text) {
  const unsigned lead = get_byte(text, 0);
  if (lead < 0xC2 || lead > 0xF4) return {1, lead < 0x80};
  const unsigned second = get_byte(text, 1);
  if ((lead == 0xE0 && second < 0xA0) || (lead == 0xF0 && second < 0x90) ||
      (lead == 0xF4 && second > 0x8F))
    return {1, false};
  const auto expected_size =
      static_cast<std::size_t>(std::countl_one(static_cast<std::uint8_t>(lead)));
  std::size_t size = 1;
  while (size < expected_size && (get_byte(text, size) & 0xC0) == 0x80) ++size;
  const bool is_surrogate = lead == 0xED && second >= 0xA0;
  return {size, size == expected_size && !is_surrogate};
}

}  // namespace

std::string_view trim(std::string_view text) {
  while (!text.empty() && get_byte(text, 0) <= ' ') text.remove_prefix(1);
  while (!text.empty() && get_byte(text, text.size() - 1) <= ' ') text.remove_suffix(1);
  return text;
}

std::string to_lower_case(std::string_view text) {
  std::string lower(text);
  for (char& character : lower)
    if (character >= 'A' && character <= 'Z') character = static_cast<char>(character - 'A' + 'a');
  return lower;
}

std::optional<std::int64_t> parse_long(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc{} && end == text.end() ? std::optional(number) : std::nullopt;
}

std::optional<double> parse_double(std::string_view text) {
  text = trim(text);
  const std::string_view magnitude =
      text.substr(text.starts_with('-') || text.starts_with('+') ? 1 : 0);
  if (magnitude != "NaN" && magnitude != "Infinity") {
    if (magnitude.find_first_of("0123456789.") != 0) return std::nullopt;
    const bool is_hexadecimal = magnitude.find_first_of("xX") != std::string_view::npos;
    if (is_hexadecimal && magnitude.find_first_of("pP") == std::string_view::npos)
      return std::nullopt;
    if (text.find_last_of("dDfF") == text.size() - 1) text.remove_suffix(1);
  }
  // from_chars() yields no value if the number is out of range; Java yields infinity or zero.
  const std::string terminated(text);
  char* end = nullptr;
  const double number = std::strtod(terminated.c_str(), &end);
  return end == terminated.data() + terminated.size() ? std::optional(number) : std::nullopt;
}

std::string to_string(double number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number < 0 ? "-Infinity" : "Infinity";
  const bool is_fixed = number == 0 || (std::abs(number) >= 1e-3 && std::abs(number) < 1e7);
  std::string text(32, '\0');
  const auto format = is_fixed ? std::chars_format::fixed : std::chars_format::scientific;
  text.assign(text.data(), std::to_chars(text.data(), &text.back(), number, format).ptr);
  const std::size_t exponent_offset = text.find('e');
  std::string digits = text.substr(0, exponent_offset);
  if (digits.find('.') == std::string::npos) digits += ".0";
  return is_fixed ? digits
                  : std::format("{}E{}", digits, *parse_long(text.substr(exponent_offset + 1)));
}

std::string_view sanitize_utf8(std::string_view bytes, std::string& storage) {
  if (std::ranges::all_of(bytes, [](char byte) { return (byte & 0x80) == 0; })) return bytes;
  for (storage.clear(); !bytes.empty();) {
    const auto [size, is_valid] = scan_sequence(bytes);
    storage += is_valid ? bytes.substr(0, size) : "\xEF\xBF\xBD";
    bytes.remove_prefix(size);
  }
  return storage;
}

std::u16string to_utf16(std::string_view text) {
  std::u16string units;
  while (!text.empty()) {
    const std::size_t size = scan_sequence(text).size;
    unsigned code = get_byte(text, 0) & (0xFFU >> size);
    for (std::size_t i = 1; i < size; ++i) code = code << 6 | (get_byte(text, i) & 0x3F);
    if (code >= 0x10000) {
      units += static_cast<char16_t>(0xD800 + ((code - 0x10000) >> 10));
      code = 0xDC00 + (code & 0x3FF);
    }
    units += static_cast<char16_t>(code);
    text.remove_prefix(size);
  }
  return units;
}

}  // namespace apps::streaming::java
