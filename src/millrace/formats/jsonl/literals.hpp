// Classifies and decodes the scalar literals of JSON. Every `text` must be padded.
#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

#include "millrace/util/memory.hpp"

namespace millrace::jsonl {

/// A double holds every integer of this many digits.
inline constexpr int max_short_integer_digits = 15;

enum class ValueKind : std::uint8_t {
  null,
  boolean,
  /// Has at most max_short_integer_digits digits.
  short_integer,
  /// Any other integer in the range of int64.
  int64,
  /// Any other integer that a FixedPoint holds.
  int128,
  unbounded_integer,
  /// Includes `NaN`, `Infinity` and their negatives.
  floating_point,
  string,
  array,
  object,
  invalid,
};

/// Returns a set with one bit for each of `kinds`.
constexpr unsigned to_kind_mask(auto... kinds) { return (... | (1U << std::to_underlying(kinds))); }

constexpr bool is_number_kind(ValueKind kind) {
  return kind >= ValueKind::short_integer && kind <= ValueKind::floating_point;
}

/// The slow path of classify_literal().
ValueKind classify_general_literal(std::string_view text);

/// Returns the kind of a number, `true`, `false` or `null`, and `invalid` for any other `text`,
/// which must not be empty.
[[gnu::always_inline]] inline ValueKind classify_literal(std::string_view text) {
  const std::size_t sign_size = text.front() == '-' ? 1 : 0;
  const char* const digits = text.data() + sign_size;
  const std::size_t size = text.size() - sign_size;
  if (size - 1 >= max_short_integer_digits) return classify_general_literal(text);
  const auto bytes = load<Bytes16>(digits);
  const unsigned size_mask = (1U << size) - 1;
  const unsigned non_digits = to_bit_mask((bytes - '0') > 9) & size_mask;
  // The second byte is a digit if the integer part has several.
  const bool has_leading_zero =
      (to_bit_mask(bytes == '0') & (~non_digits & size_mask) >> 1 & 1) != 0;
  const unsigned inner_points = to_bit_mask(bytes == '.') & size_mask >> 1 & ~1U;
  if (has_leading_zero || ((non_digits & (non_digits - 1)) | (non_digits ^ inner_points)) != 0)
    return classify_general_literal(text);
  return non_digits == 0 ? ValueKind::short_integer : ValueKind::floating_point;
}

/// Returns the nearest double to a literal whose kind is `short_integer` or `floating_point`.
double parse_double(std::string_view text);

/// Whether each backslash in `text` starts an escape sequence.
bool has_valid_escapes(std::string_view text);

/// Returns `text` with its escape sequences, which must be valid, replaced. An unpaired surrogate
/// becomes three bytes, as in WTF-8. The result is in `arena`.
std::string_view unescape_string(std::string_view text, Arena& arena);

}  // namespace millrace::jsonl
