// Exact arithmetic on sums of products of doubles and integers.
#pragma once

#include <algorithm>
#include <bit>
#include <boost/multiprecision/cpp_int.hpp>
#include <cstdint>

#include "millrace/util/number.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// The number `units * 2^exponent`, with unlimited precision.
class Dyadic {
 public:
  Dyadic() = default;
  explicit Dyadic(Int128 units, int exponent = 0) : units_(units), exponent_(exponent) {}
  /// `number` must be finite.
  explicit Dyadic(const Number& number);

  Dyadic& operator+=(const Dyadic& other);
  Dyadic operator-(Dyadic other) const;
  Dyadic operator*(const Dyadic& other) const;

  /// Truncates to 64 significant bits, so the result depends only on the value.
  long double to_long_double() const;

  std::size_t get_heap_bytes() const {
    const std::size_t limb_count = units_.backend().capacity();
    return limb_count * 64 > inline_bits ? limb_count * sizeof(std::uint64_t) : 0;
  }
  void encode_to(Buffer& output) const;
  void decode_from(Decoder& input);

 private:
  static constexpr unsigned inline_bits = 384;
  using Units = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<inline_bits>,
                                              boost::multiprecision::et_off>;

  Units units_;
  int exponent_ = 0;
};

/// A finite double as `units * 2^exponent`.
struct FloatParts {
  explicit FloatParts(double value) {
    constexpr std::int64_t implied_bit = std::int64_t{1} << 52;
    const auto bits = std::bit_cast<std::int64_t>(value);
    const auto biased_exponent = static_cast<int>(bits >> 52 & 0x7FF);
    const std::int64_t magnitude =
        (bits & (implied_bit - 1)) | (biased_exponent == 0 ? 0 : implied_bit);
    units = (magnitude ^ bits >> 63) - (bits >> 63);
    exponent = std::max(biased_exponent, 1) - 1075;
  }

  std::int64_t units;
  int exponent;
};

/// An exact sum. Terms of similar magnitude accumulate in a window of two 128-bit integers. Any
/// other term moves the window's contents to a Dyadic, and becomes the center of the window.
class ProductSum {
 public:
  /// Returns false, and adds nothing, if the product does not fit in the window.
  bool try_add_product(FloatParts left, FloatParts right) {
    const Int128 units = Int128{left.units} * right.units;
    const auto shift = static_cast<unsigned>(left.exponent + right.exponent - exponent_);
    if (shift > max_shift) return units == 0;
    const std::int64_t factor = std::int64_t{1} << shift;
    const auto low_units = static_cast<std::int64_t>(units) & ((std::int64_t{1} << low_bits) - 1);
    const auto high_units = static_cast<std::int64_t>(units >> low_bits);
    Int128 low = 0;
    Int128 high = 0;
    if (__builtin_add_overflow(low_, Int128{low_units} * factor, &low) ||
        __builtin_add_overflow(high_, Int128{high_units} * factor, &high))
      return false;
    low_ = low;
    high_ = high;
    return true;
  }

  void move_window_and_add(FloatParts left, FloatParts right);
  void add_term(const Dyadic& term) { remainder_ += term; }
  Dyadic compute_total() const;
  std::size_t get_heap_bytes() const { return remainder_.get_heap_bytes(); }

 private:
  static constexpr unsigned low_bits = 53;
  static constexpr unsigned max_shift = 62;

  /// The window is `(high_ * 2^low_bits + low_) * 2^exponent_`. No term fits the initial one.
  Int128 low_ = 0;
  Int128 high_ = 0;
  int exponent_ = INT16_MAX;
  Dyadic remainder_;
};

}  // namespace millrace
