// An order-preserving encoding of decimal literals of any length, for SortKeyEncoder.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "millrace/util/number.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// A number of the form 0.DIGITS * 10^exponent. It borrows the digits from the parsed text.
///
/// The encoding sorts by value and is prefix-free:
///
///   null       00
///   -inf       01
///   negative   02, and the complement of what would follow 04
///   zero       03
///   positive   04, the exponent, the digits, 00
///   inf        05
class Decimal {
 public:
  /// Parses `[+-]DIGITS[.DIGITS][e[+-]DIGITS]`. Empty `text` gives null.
  static std::optional<Decimal> parse(std::string_view text, DecimalSeparator separator);

  /// `number` must be null or infinite.
  static Decimal from_non_finite(const Number& number);

  /// Returns the greatest integer that is not above this finite number, clamped to [-2^64, 2^64].
  Int128 compute_floor() const;

  /// Returns this finite number times 10^scale, rounded half away from zero, or nullopt if that
  /// product has more than 38 integer digits.
  std::optional<Int128> round_to_scale(int scale) const;

  void encode_to(Buffer& output) const;
  static void skip_encoded(Decoder& input);
  /// Consumes an encoded Decimal, and returns it as text such as `-12.5` or `1.5e40`.
  static std::string format_encoded(Decoder& input);

 private:
  enum Tag : char { null, negative_infinity, negative, zero, positive, positive_infinity };

  /// Calls `visit_digit(char)` for each digit, and returns the tag and the exponent.
  static std::pair<Tag, std::int64_t> decode_digits(Decoder& input, auto visit_digit);

  /// Returns 0 for an `index` past the last digit.
  unsigned get_digit(std::size_t index) const;

  Tag tag_ = null;
  std::int64_t exponent_ = 0;
  /// The concatenation of these has no leading or trailing zero.
  std::string_view integer_digits_;
  std::string_view fraction_digits_;
};

}  // namespace millrace
