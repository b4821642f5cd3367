#include "millrace/util/strings.hpp"

#include <unicode/utf8.h>

#include <algorithm>
#include <bit>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>

#include "millrace/util/memory.hpp"

namespace millrace {
namespace {

constexpr std::string_view size_units = "KMGT";

std::size_t get_trailing_whitespace_size(std::string_view text) {
  for (std::size_t size = 1; size <= 3 && size <= text.size(); ++size)
    if (get_leading_whitespace_size(text.substr(text.size() - size)) == size) return size;
  return 0;
}

}  // namespace

bool has_non_ascii_whitespace(std::string_view text) {
  return text.find("\xC2\xA0") != std::string_view::npos ||
         text.find("\xE3\x80\x80") != std::string_view::npos;
}

std::string_view trim_leading_whitespace(std::string_view text) {
  while (const std::size_t size = get_leading_whitespace_size(text)) text.remove_prefix(size);
  return text;
}

std::string_view trim_trailing_whitespace(std::string_view text) {
  while (const std::size_t size = get_trailing_whitespace_size(text)) text.remove_suffix(size);
  return text;
}

std::string printable(std::string_view bytes, std::size_t max_size) {
  std::string text;
  while (!bytes.empty() && text.size() < max_size) {
    std::int32_t size = 0;
    const auto available = static_cast<std::int32_t>(std::min<std::size_t>(bytes.size(), 4));
    const auto* const next = reinterpret_cast<const std::uint8_t*>(bytes.data());
    UChar32 code_point = 0;
    U8_NEXT(next, size, available, code_point);  // Negative if it is not UTF-8.
    const std::string_view character = bytes.substr(0, static_cast<std::size_t>(size));
    if (code_point >= 0xA0 || (code_point >= 0x20 && code_point < 0x7F)) {
      text += character;
    } else {
      for (const char byte : character)
        text += std::format("\\x{:02x}", static_cast<unsigned char>(byte));
    }
    bytes.remove_prefix(character.size());
  }
  if (!bytes.empty()) text += ellipsis;
  return text;
}

std::optional<std::uint64_t> parse_size(std::string_view text) {
  double size = 0;
  const char* const end = text.data() + text.size();
  const auto number = std::from_chars(text.data(), end, size, std::chars_format::fixed);
  if (number.ec != std::errc{}) return std::nullopt;
  const std::string unit = boost::to_upper_copy(std::string(number.ptr, end));
  if (!unit.empty() && unit != "B") {
    const std::size_t power = size_units.find(unit.front());
    const std::string suffix = unit.substr(1);
    if (power == std::string_view::npos || !(suffix.empty() || suffix == "B" || suffix == "IB"))
      return std::nullopt;
    size = std::ldexp(size, 10 * static_cast<int>(power + 1));
  }
  return size >= 0 && size < 0x1p63 ? std::optional(static_cast<std::uint64_t>(size))
                                    : std::nullopt;
}

std::string format_size(std::uint64_t bytes) {
  if (bytes < 1_KiB) return std::format("{} bytes", bytes);
  const auto power = std::min<std::size_t>((std::bit_width(bytes) - 1) / 10, size_units.size());
  return std::format("{:.1f} {}iB",
                     std::ldexp(static_cast<double>(bytes), -10 * static_cast<int>(power)),
                     size_units[power - 1]);
}

std::string format_duration(double seconds) {
  if (seconds < 0.01) return std::format("{:.2g} ms", std::round(seconds * 1e5) / 100);
  if (seconds < 0.9995) return std::format("{:.0f} ms", seconds * 1e3);
  if (seconds < 10) return std::format("{:.2f} s", seconds);
  if (seconds < 59.5) return std::format("{:.1f} s", seconds);
  const auto total_seconds = static_cast<std::uint64_t>(std::min(seconds + 0.5, 1e15));
  if (total_seconds < 3600)
    return std::format("{} min {} s", total_seconds / 60, total_seconds % 60);
  return std::format("{} h {} min", total_seconds / 3600, total_seconds / 60 % 60);
}

}  // namespace millrace
