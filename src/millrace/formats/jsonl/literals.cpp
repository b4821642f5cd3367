#include "millrace/formats/jsonl/literals.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <string>

#include "millrace/columnar/schema.hpp"
#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::jsonl {
namespace {

constexpr std::size_t unicode_escape_size = 6;
constexpr unsigned invalid_code_unit = 0x10000;

/// Removes the leading digits of `text`, and returns their count.
std::size_t consume_digits(std::string_view& text) {
  std::size_t count = 0;
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  text.remove_prefix(count);
  return count;
}

/// Removes the first byte of `text` if it is one of `bytes`.
bool consume_any(std::string_view& text, auto... bytes) {
  const bool is_match = (text.starts_with(bytes) || ...);
  text.remove_prefix(is_match ? 1 : 0);
  return is_match;
}

ValueKind classify_integer(std::string_view text, std::size_t digit_count) {
  if (digit_count <= max_short_integer_digits) return ValueKind::short_integer;
  if (digit_count < 19 || parse_number<std::int64_t>(text)) return ValueKind::int64;
  return digit_count <= FixedPoint::max_precision ? ValueKind::int128
                                                  : ValueKind::unbounded_integer;
}

/// Returns the byte for the escape sequence `\letter`, or 0 if that is not a complete sequence.
char get_escaped_byte(char letter) {
  static constexpr auto bytes = [] {
    std::array<char, 256> table{};
    for (const auto [key, byte] :
         std::views::zip(std::string_view(R"("\/bfnrt)"), std::string_view("\"\\/\b\f\n\r\t")))
      table[static_cast<unsigned char>(key)] = byte;
    return table;
  }();
  return bytes[static_cast<unsigned char>(letter)];
}

/// Returns the value of the `\uXXXX` that starts `text`, or invalid_code_unit.
unsigned parse_code_unit(std::string_view text) {
  if (text.size() < unicode_escape_size || !text.starts_with("\\u")) return invalid_code_unit;
  const char* const end = text.data() + unicode_escape_size;
  unsigned value = 0;
  return std::from_chars(end - 4, end, value, 16).ptr == end ? value : invalid_code_unit;
}

char* write_utf8(unsigned code_point, char* output) {
  static constexpr std::array<unsigned, 4> lead_bits{0, 0xC0, 0xE0, 0xF0};
  static constexpr std::array<unsigned, 3> limits{0x80, 0x800, 0x10000};
  auto continuation_count = static_cast<std::size_t>(
      std::ranges::count_if(limits, [&](unsigned limit) { return code_point >= limit; }));
  *output++ =
      static_cast<char>(lead_bits[continuation_count] | code_point >> 6 * continuation_count);
  while (continuation_count-- != 0)
    *output++ = static_cast<char>(0x80 | (code_point >> 6 * continuation_count & 0x3F));
  return output;
}

/// Removes one `\uXXXX`, or a surrogate pair, from `text`.
unsigned consume_code_point(std::string_view& text) {
  const unsigned high = parse_code_unit(text);
  text.remove_prefix(unicode_escape_size);
  if (high >> 10 != 0xD800 >> 10) return high;
  const unsigned low = parse_code_unit(text);
  if (low >> 10 != 0xDC00 >> 10) return high;
  text.remove_prefix(unicode_escape_size);
  return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}

}  // namespace

ValueKind classify_general_literal(std::string_view text) {
  if (text == "null") return ValueKind::null;
  if (text == "true" || text == "false") return ValueKind::boolean;
  std::string_view unread = text;
  consume_any(unread, '-');
  if (unread == "NaN" || unread == "Infinity") return ValueKind::floating_point;
  const bool starts_with_zero = unread.starts_with('0');
  const std::size_t digit_count = consume_digits(unread);
  if (digit_count == 0 || (starts_with_zero && digit_count > 1)) return ValueKind::invalid;
  if (unread.empty()) return classify_integer(text, digit_count);
  if (consume_any(unread, '.') && consume_digits(unread) == 0) return ValueKind::invalid;
  if (consume_any(unread, 'e', 'E')) {
    consume_any(unread, '+', '-');
    if (consume_digits(unread) == 0) return ValueKind::invalid;
  }
  return unread.empty() ? ValueKind::floating_point : ValueKind::invalid;
}

double parse_double(std::string_view text) {
  if (const Number number = read_number(text); !number.is_null()) [[likely]]
    return number.to_double();
  // NaN, an infinity, or an exponent outside the range of a double.
  return std::strtod(std::string(text).c_str(), nullptr);
}

bool has_valid_escapes(std::string_view text) {
  while (text.remove_prefix(find_byte(text, '\\')), !text.empty()) {
    const bool is_short = text.size() > 1 && get_escaped_byte(text[1]) != 0;
    if (!is_short && parse_code_unit(text) == invalid_code_unit) return false;
    text.remove_prefix(is_short ? 2 : unicode_escape_size);
  }
  return true;
}

std::string_view unescape_string(std::string_view text, Arena& arena) {
  char* const begin = arena.allocate(text.size());
  char* end = begin;
  while (!text.empty()) {
    if (text.front() != '\\') {
      const std::size_t size = find_byte(text, '\\');
      end = copy_to_padded(end, text.substr(0, size));
      text.remove_prefix(size);
    } else if (text[1] == 'u') {
      end = write_utf8(consume_code_point(text), end);
    } else {
      *end++ = get_escaped_byte(text[1]);
      text.remove_prefix(2);
    }
  }
  return {begin, end};
}

}  // namespace millrace::jsonl
