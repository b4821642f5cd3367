// Exact, order-independent summation of floating-point numbers and integers.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>

#include "millrace/util/number.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// A floating-point sum that is rounded only when it is read, and is therefore independent of the
/// order of its terms. It can be a value, or a field of one, in reduce().
///
/// Terms of similar magnitude accumulate in a 128-bit window. The others accumulate in a
/// heap-allocated fixed-point number that covers the range of double.
class ExactSum {
 public:
  ExactSum() = default;
  explicit ExactSum(double term) { *this += term; }
  ExactSum(const ExactSum& other) { *this = other; }
  ExactSum(ExactSum&&) = default;
  ExactSum& operator=(const ExactSum& other);
  ExactSum& operator=(ExactSum&&) = default;
  ~ExactSum() = default;

  ExactSum& operator+=(double term) {
    const auto bits = std::bit_cast<std::int64_t>(term);
    const auto biased_exponent = static_cast<int>(bits >> 52 & 0x7FF);
    flags_ |= has_float;
    if (biased_exponent == 0 || biased_exponent == 0x7FF) [[unlikely]] {
      if (term != 0) add_special(term);
    } else {
      const std::int64_t magnitude = (bits & (implied_bit - 1)) | implied_bit;
      add((magnitude ^ bits >> 63) - (bits >> 63), biased_exponent + min_exponent - 1);
    }
    return *this;
  }

  void add_integer(std::int64_t term) {
    Int128 sum = 0;
    if (exponent_ == 0 && !__builtin_add_overflow(get_window(), Int128{term}, &sum)) [[likely]] {
      set_window(sum);
    } else {
      add(term, 0);
    }
  }

  /// Ignores a null `term`.
  ExactSum& operator+=(const Number& term) {
    if (term.is_int64()) {
      add_integer(term.int64());
    } else if (term.is_integer()) {
      add_unaligned(term.integer(), 0);
    } else if (!term.is_null()) {
      *this += term.to_double();
    }
    return *this;
  }

  ExactSum& operator+=(const ExactSum& other);
  friend ExactSum operator+(ExactSum sum, const ExactSum& other) { return std::move(sum += other); }

  /// Returns the double nearest to the exact sum.
  double value() const;
  /// Returns the double nearest to the exact sum divided by `term_count`, which must not be 0.
  double compute_mean(std::uint64_t term_count) const;
  /// Returns an integer if all terms were integers, and value() otherwise. Throws if an integer sum
  /// exceeds 96 bits.
  Number number() const;

  std::size_t heap_bytes() const { return wide_ ? sizeof(Wide) + 16 : 0; }
  void encode_to(Buffer& output) const;
  void decode_from(Decoder& decoder);

 private:
  static constexpr int min_exponent = -1074;
  static constexpr std::int64_t implied_bit = std::int64_t{1} << 52;
  enum Flag : std::uint32_t {
    has_float = 1,
    has_infinity = 2,
    has_minus_infinity = 4,
    is_wide = 8
  };

  /// Two's complement, least significant limb first, in units of 2^min_exponent.
  using Wide = std::array<std::uint64_t, 35>;

  Int128 get_window() const { return std::bit_cast<Int128>(window_); }
  void set_window(Int128 units) { window_ = std::bit_cast<decltype(window_)>(units); }

  /// Adds units * 2^exponent.
  void add(std::int64_t units, int exponent) {
    const auto shift = static_cast<unsigned>(exponent - exponent_);
    Int128 sum = 0;
    if (shift < 63 &&
        !__builtin_add_overflow(get_window(), Int128{units} * (std::int64_t{1} << shift), &sum))
        [[likely]] {
      set_window(sum);
    } else {
      add_unaligned(units, exponent);
    }
  }
  /// The slow path of add(): rebases the window, or adds to `wide_`.
  void add_unaligned(Int128 units, int exponent);
  /// Adds a subnormal, infinite or NaN `term`.
  void add_special(double term);
  Wide& get_wide();

  /// Not an Int128, whose alignment would pad a table's entries.
  std::array<std::uint64_t, 2> window_{};
  std::int32_t exponent_ = 0;
  std::uint32_t flags_ = 0;
  std::unique_ptr<Wide> wide_;
};

}  // namespace millrace
