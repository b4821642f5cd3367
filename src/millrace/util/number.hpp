// A numeric table cell: an exact integer, a floating-point number or null.
#pragma once

#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <string_view>

#include "millrace/util/serialization.hpp"

namespace millrace {

__extension__ using Int128 = __int128;

/// The character between the integer and fractional parts of a number.
enum class DecimalSeparator : char { point = '.', comma = ',', either = '?' };

/// An integer of up to 96 bits, a floating-point number, or null.
class Number {
 public:
  /// A `float32` is stored as a double, and printed with the precision of a float.
  enum class Kind : std::uint32_t { null, integer, float64, float32 };

  static constexpr std::size_t max_text_size = 32;

  Number() = default;
  template <std::integral T>
  explicit Number(T value) : Number(Kind::integer, value) {}
  explicit Number(double value) : Number(Kind::float64, std::bit_cast<std::uint64_t>(value)) {}
  explicit Number(float value)
      : Number(Kind::float32, std::bit_cast<std::uint64_t>(double{value})) {}

  /// Throws if `value` exceeds 96 bits.
  static Number from_int128(Int128 value);

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }
  bool is_integer() const { return kind_ == Kind::integer; }
  bool is_int64() const { return is_integer() && high_ == int64() >> 63; }

  /// These require is_integer() and is_int64(), respectively.
  Int128 integer() const { return static_cast<Int128>(static_cast<Uint128>(high_) << 64 | low_); }
  std::int64_t int64() const { return static_cast<std::int64_t>(low_); }

  /// Returns the nearest double, or 0 for null.
  double to_double() const {
    if (!is_integer()) return std::bit_cast<double>(low_);
    return is_int64() ? static_cast<double>(int64()) : static_cast<double>(integer());
  }

  /// Compares by numeric value. Neither operand may be null.
  std::partial_ordering operator<=>(const Number& other) const {
    if (is_integer() != other.is_integer())
      return is_integer() ? compare_with_float(other.to_double())
                          : 0 <=> other.compare_with_float(to_double());  // NOLINT(*-use-nullptr)
    return is_integer() ? integer() <=> other.integer() : to_double() <=> other.to_double();
  }

  /// Writes the shortest text that parses back to this value, or nothing for null, and returns its
  /// end. `output` must have max_text_size bytes.
  char* print(char* output) const;

  void encode_to(Buffer& output) const {
    encode<EncodingMode::unordered>(output, std::tuple(kind_, high_, low_));
  }
  void decode_from(Decoder& decoder) {
    std::tie(kind_, high_, low_) =
        decoder.read<EncodingMode::unordered, std::tuple<Kind, std::int32_t, std::uint64_t>>();
  }

 private:
  Number(Kind kind, Int128 bits)
      : low_(static_cast<std::uint64_t>(bits)),
        high_(static_cast<std::int32_t>(bits >> 64)),
        kind_(kind) {}

  /// Compares this integer with `value` exactly. Rounding is monotonic, so only a tie after
  /// rounding needs integer arithmetic.
  std::partial_ordering compare_with_float(double value) const {
    const std::partial_ordering order = to_double() <=> value;
    if (!std::is_eq(order)) return order;
    return integer() <=> static_cast<Int128>(value);
  }

  std::uint64_t low_ = 0;
  std::int32_t high_ = 0;
  Kind kind_ = Kind::null;
};

/// Returns a result of Number::print() without the sign of a zero or a NaN, so that numbers which
/// belong to one group have one text.
inline std::string_view remove_insignificant_sign(std::string_view text) {
  return text == "-0" || text == "-nan" ? text.substr(1) : text;
}

}  // namespace millrace
