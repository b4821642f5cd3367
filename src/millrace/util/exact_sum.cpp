#include "millrace/util/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <span>
#include <utility>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

using Limbs = std::span<std::uint64_t>;

/// The window starts this many bits below its smallest term, so that it is rarely rebased.
constexpr int guard_bits = 16;

/// Returns the number of bits by which `units` can be shifted left without overflow.
int get_headroom(Int128 units) {
  const auto bits = static_cast<Uint128>(units ^ units >> 127);
  const auto high = static_cast<std::uint64_t>(bits >> 64);
  return high != 0 ? std::countl_zero(high) - 1
                   : std::countl_zero(static_cast<std::uint64_t>(bits)) + 63;
}

int count_trailing_zeros(Int128 units) {
  const auto low = static_cast<std::uint64_t>(units);
  return low != 0 ? std::countr_zero(low)
                  : 64 + std::countr_zero(static_cast<std::uint64_t>(units >> 64));
}

/// Adds `term` to `sum`. The limbs beyond the end of `term` are `extension`, its sign extension.
void add_limbs(Limbs sum, std::span<const std::uint64_t> term, std::uint64_t extension) {
  Uint128 carry = 0;
  for (std::size_t i = 0; i < sum.size(); ++i, carry >>= 64) {
    carry += Uint128{sum[i]} + (i < term.size() ? term[i] : extension);
    sum[i] = static_cast<std::uint64_t>(carry);
  }
}

void add_at(Limbs sum, Int128 units, int bit_offset) {
  const int shift = bit_offset % 64;
  const auto low = static_cast<Uint128>(units) << shift;
  const std::array term{static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(low >> 64),
                        static_cast<std::uint64_t>(units >> 64 >> (64 - shift))};
  add_limbs(sum.subspan(static_cast<std::size_t>(bit_offset / 64)), term,
            units < 0 ? UINT64_MAX : 0);
}

/// Returns the double nearest to `(numerator + fraction) * 2^exponent / divisor`, with ties to
/// even. The top bit of `numerator` must be set; `has_fraction` is whether `0 < fraction < 1`.
double round_quotient(Uint128 numerator, bool has_fraction, int exponent, std::uint64_t divisor) {
  using Limits = std::numeric_limits<double>;
  const Uint128 quotient = numerator / divisor;
  const bool is_inexact = has_fraction || quotient * divisor != numerator;
  // `quotient` has at least 64 bits. A subnormal result retains fewer than `Limits::digits`.
  const int width =
      64 + static_cast<int>(std::bit_width(static_cast<std::uint64_t>(quotient >> 64)));
  const int shift =
      std::max(width - Limits::digits, Limits::min_exponent - Limits::digits - exponent);
  if (shift > width) return 0;
  const Uint128 half = Uint128{1} << (shift - 1);
  const auto mantissa = static_cast<std::uint64_t>(quotient >> (shift - 1) >> 1);
  const bool rounds_up =
      (quotient & half) != 0 && (is_inexact || (quotient & (half - 1)) != 0 || mantissa % 2 != 0);
  return std::ldexp(static_cast<double>(mantissa + (rounds_up ? 1U : 0U)), exponent + shift);
}

/// Returns the double nearest to `sum * 2^exponent / divisor`. Overwrites `sum`, which is in two's
/// complement with the least significant limb first.
double divide_limbs(Limbs sum, int exponent, std::uint64_t divisor) {
  const bool is_negative = sum.back() >> 63 != 0;
  if (is_negative) {
    for (std::uint64_t& limb : sum) limb = ~limb;
    add_at(sum, 1, 0);
  }
  while (!sum.empty() && sum.back() == 0) sum = sum.first(sum.size() - 1);
  if (sum.empty()) return 0;
  const int shift = std::countl_zero(sum.back());
  exponent += 64 * (static_cast<int>(sum.size()) - 2) - shift;
  const auto pop_limb = [&sum]() -> Uint128 {
    return sum.empty() ? 0 : std::exchange(sum, sum.first(sum.size() - 1)).back();
  };
  Uint128 numerator = pop_limb() << (64 + shift);
  numerator |= pop_limb() << shift;
  const Uint128 third_limb = pop_limb() << shift;
  const bool has_fraction =
      static_cast<std::uint64_t>(third_limb) != 0 || std::ranges::any_of(sum, std::identity{});
  const double magnitude =
      round_quotient(numerator | third_limb >> 64, has_fraction, exponent, divisor);
  return is_negative ? -magnitude : magnitude;
}

}  // namespace

ExactSum& ExactSum::operator=(const ExactSum& other) {
  if (this == &other) return *this;
  window_ = other.window_;
  exponent_ = other.exponent_;
  flags_ = other.flags_;
  wide_ = other.wide_ ? std::make_unique<Wide>(*other.wide_) : nullptr;
  return *this;
}

ExactSum& ExactSum::operator+=(const ExactSum& other) {
  flags_ |= other.flags_;
  if (other.wide_) add_limbs(get_wide(), *other.wide_, 0);
  add_unaligned(other.get_window(), other.exponent_);
  return *this;
}

ExactSum::Wide& ExactSum::get_wide() {
  if (!wide_) wide_ = std::make_unique<Wide>();
  flags_ |= is_wide;
  return *wide_;
}

void ExactSum::add_unaligned(Int128 units, int exponent) {
  if (units == 0) return;
  const Int128 current = get_window();
  if (current == 0) {
    // The first term of a sum, which is the only term in a group of one row.
    const int shift = (flags_ & has_float) == 0
                          ? 0
                          : std::min({guard_bits, get_headroom(units), exponent - min_exponent});
    set_window(units << shift);
    exponent_ = exponent - shift;
    return;
  }
  const int lowest_exponent = std::min(exponent, exponent_);
  const int free_bits = std::min(get_headroom(units) - (exponent - lowest_exponent),
                                 get_headroom(current) - (exponent_ - lowest_exponent));
  if (free_bits < 1) return add_at(get_wide(), units, exponent - min_exponent);
  const bool is_rebased = exponent < exponent_ && (flags_ & has_float) != 0;
  const int new_exponent = std::max(
      lowest_exponent - (is_rebased ? std::min(guard_bits, free_bits - 1) : 0), min_exponent);
  set_window((units << (exponent - new_exponent)) + (current << (exponent_ - new_exponent)));
  exponent_ = new_exponent;
}

void ExactSum::add_special(double term) {
  if (std::isfinite(term))
    return add_unaligned(static_cast<std::int64_t>(std::ldexp(term, -min_exponent)), min_exponent);
  // A NaN sets both flags, because it is the sum of the two infinities.
  if (!(term < 0)) flags_ |= has_infinity;
  if (!(term > 0)) flags_ |= has_minus_infinity;
}

double ExactSum::value() const {
  if ((flags_ & ~has_float) != 0) return compute_mean(1);
  // A decoded sum of few terms fits in 64 bits, and then needs neither of two library calls.
  const auto units = static_cast<std::int64_t>(get_window());
  if (units != get_window() || std::abs(exponent_) > 1022)
    return std::ldexp(static_cast<double>(get_window()), exponent_);
  return static_cast<double>(units) * std::bit_cast<double>(std::int64_t{exponent_ + 1023} << 52);
}

double ExactSum::compute_mean(std::uint64_t term_count) const {
  using Limits = std::numeric_limits<double>;
  if ((flags_ & has_infinity) != 0)
    return (flags_ & has_minus_infinity) != 0 ? Limits::quiet_NaN() : Limits::infinity();
  if ((flags_ & has_minus_infinity) != 0) return -Limits::infinity();
  if (!wide_) {
    auto limbs = window_;
    return divide_limbs(limbs, exponent_, term_count);
  }
  Wide limbs = *wide_;
  add_at(limbs, get_window(), exponent_ - min_exponent);
  return divide_limbs(limbs, min_exponent, term_count);
}

Number ExactSum::number() const {
  if (flags_ == is_wide) throw Error("an integer sum exceeds the limit of 96 bits");
  return flags_ == 0 ? Number::from_int128(get_window() << exponent_) : Number(value());
}

void ExactSum::encode_to(Buffer& output) const {
  const int zeros = get_window() == 0 || flags_ == 0 ? 0 : count_trailing_zeros(get_window());
  const Int128 units = get_window() >> zeros;
  const auto low = static_cast<std::int64_t>(units);
  const auto high = static_cast<std::int64_t>(static_cast<std::uint64_t>(units >> 64) ^
                                              static_cast<std::uint64_t>(low >> 63));
  encode<EncodingMode::unordered>(output, std::tuple(flags_, exponent_ + zeros, low, high));
  if (!wide_) return;
  for (const std::uint64_t limb : *wide_) encode<EncodingMode::unordered>(output, limb);
}

void ExactSum::decode_from(Decoder& decoder) {
  decoder.read_into<EncodingMode::unordered>(flags_);
  decoder.read_into<EncodingMode::unordered>(exponent_);
  const auto low = decoder.read<EncodingMode::unordered, std::int64_t>();
  const auto high = decoder.read<EncodingMode::unordered, std::int64_t>() ^ low >> 63;
  window_ = {static_cast<std::uint64_t>(low), static_cast<std::uint64_t>(high)};
  wide_.reset();
  if ((flags_ & is_wide) == 0) return;
  for (std::uint64_t& limb : get_wide()) decoder.read_into<EncodingMode::unordered>(limb);
}

}  // namespace millrace
