#include "millrace/shuffle/statistics/product_sum.hpp"

#include <cmath>
#include <span>

namespace millrace {

Dyadic::Dyadic(const Number& number) {
  if (number.is_integer()) {
    units_ = number.integer();
  } else {
    const FloatParts parts(number.to_double());
    units_ = parts.units;
    exponent_ = parts.exponent;
  }
}

Dyadic& Dyadic::operator+=(const Dyadic& other) {
  if (other.units_.is_zero()) return *this;
  if (units_.is_zero()) return *this = other;
  if (other.exponent_ < exponent_) {
    units_ <<= exponent_ - other.exponent_;
    exponent_ = other.exponent_;
  }
  units_ += other.units_ << (other.exponent_ - exponent_);
  return *this;
}

Dyadic Dyadic::operator-(Dyadic other) const {
  other.units_.backend().negate();
  return other += *this;
}

Dyadic Dyadic::operator*(const Dyadic& other) const {
  Dyadic product = *this;
  product.units_ *= other.units_;
  product.exponent_ += other.exponent_;
  return product;
}

long double Dyadic::to_long_double() const {
  if (units_.is_zero()) return 0;
  const Units magnitude = abs(units_);
  const int shift = std::max(static_cast<int>(msb(magnitude)) - 63, 0);
  const auto leading_bits =
      static_cast<long double>(static_cast<std::uint64_t>(magnitude >> shift));
  return std::ldexp(units_.sign() < 0 ? -leading_bits : leading_bits, exponent_ + shift);
}

void Dyadic::encode_to(Buffer& output) const {
  const std::span limbs(units_.backend().limbs(), units_.backend().size());
  const std::string_view bytes(std::bit_cast<const char*>(limbs.data()), limbs.size_bytes());
  encode<EncodingMode::unordered>(output, std::tuple(units_.sign() < 0, exponent_, bytes));
}

void Dyadic::decode_from(Decoder& input) {
  const auto [is_negative, exponent, bytes] =
      input.read<EncodingMode::unordered, std::tuple<bool, int, std::string_view>>();
  const auto* const begin = std::bit_cast<const unsigned char*>(bytes.data());
  import_bits(units_, begin, begin + bytes.size(), 8, /*msv_first=*/false);
  if (is_negative) units_.backend().negate();
  exponent_ = exponent;
}

Dyadic ProductSum::compute_total() const {
  Dyadic total(low_, exponent_);
  total += Dyadic(high_, exponent_ + static_cast<int>(low_bits));
  return total += remainder_;
}

void ProductSum::move_window_and_add(FloatParts left, FloatParts right) {
  if (low_ != 0 || high_ != 0) remainder_ = compute_total();
  low_ = high_ = 0;
  exponent_ = left.exponent + right.exponent - static_cast<int>(max_shift / 2);
  try_add_product(left, right);
}

}  // namespace millrace
