#include "report/html.hpp"

#include <algorithm>
#include <millrace/util/strings.hpp>

namespace apps::report {
namespace {

std::string insert_commas(std::string digits) {
  for (std::size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

}  // namespace

std::string escape_html(std::string_view text) {
  std::string markup;
  for (const char byte : millrace::printable(text)) {
    if (std::string_view("&<>\"'").find(byte) == std::string_view::npos) {
      markup += byte;
    } else {
      markup += std::format("&#{};", int{byte});
    }
  }
  return markup;
}

std::string format_bytes(double bytes) {
  if (bytes < 0.5) return "0";
  return millrace::format_size(static_cast<std::uint64_t>(std::min(bytes + 0.5, 1e19)));
}

std::string format_seconds(double seconds) {
  return seconds > 0 ? millrace::format_duration(seconds) : "0";
}

std::string format_count(double count) { return insert_commas(std::format("{:.0f}", count)); }

std::string format_count(std::uint64_t count) { return insert_commas(std::to_string(count)); }

std::string format_quantity(std::size_t count, std::string_view noun) {
  return std::format("{} {}{}", format_count(count), noun, count == 1 ? "" : "s");
}

std::string format_percent(double numerator, double denominator) {
  const double percent = 100 * divide_or_zero(numerator, denominator);
  if (percent > 0 && percent < 0.05) return "<0.1%";
  return std::format("{:.{}f}%", percent, percent > 0 && percent < 9.95 ? 1 : 0);
}

}  // namespace apps::report
