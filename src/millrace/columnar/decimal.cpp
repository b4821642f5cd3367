#include "millrace/columnar/decimal.hpp"

#include <algorithm>

#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

bool consume_char(std::string_view& text, char expected) {
  if (!text.starts_with(expected)) return false;
  text.remove_prefix(1);
  return true;
}

std::string_view consume_digits(std::string_view& text) {
  std::size_t size = 0;
  while (size < text.size() && text[size] >= '0' && text[size] <= '9') ++size;
  return std::exchange(text, {text.data() + size, text.size() - size}).substr(0, size);
}

/// Returns true if the sign is a minus.
bool consume_sign(std::string_view& text) {
  return !consume_char(text, '+') && consume_char(text, '-');
}

void trim_trailing_zeros(std::string_view& digits) {
  while (digits.ends_with('0')) digits.remove_suffix(1);
}

}  // namespace

std::optional<Decimal> Decimal::parse(std::string_view text, DecimalSeparator separator) {
  if (text.empty()) return Decimal();
  const bool is_negative = consume_sign(text);
  std::string_view integer = consume_digits(text);
  std::string_view fraction;
  if (!text.empty() && is_decimal_separator(text.front(), separator))
    fraction = consume_digits(text = text.substr(1));
  std::int64_t exponent = 0;
  if (consume_char(text, 'e') || consume_char(text, 'E')) {
    const int exponent_sign = consume_sign(text) ? -1 : 1;
    const auto magnitude = parse_number<std::uint32_t>(consume_digits(text));
    if (!magnitude) return std::nullopt;
    exponent = exponent_sign * std::int64_t{*magnitude};
  }
  if ((integer.empty() && fraction.empty()) || !text.empty()) return std::nullopt;

  while (consume_char(integer, '0')) continue;
  exponent += std::ssize(integer);
  while (integer.empty() && consume_char(fraction, '0')) --exponent;
  trim_trailing_zeros(fraction);
  if (fraction.empty()) trim_trailing_zeros(integer);

  Decimal decimal;
  decimal.tag_ = is_negative ? negative : positive;
  if (integer.empty() && fraction.empty()) decimal.tag_ = zero;
  decimal.exponent_ = decimal.tag_ == zero ? 0 : exponent;
  decimal.integer_digits_ = integer;
  decimal.fraction_digits_ = fraction;
  return decimal;
}

Decimal Decimal::from_non_finite(const Number& number) {
  Decimal decimal;
  if (!number.is_null())
    decimal.tag_ = number.to_double() < 0 ? negative_infinity : positive_infinity;
  return decimal;
}

Int128 Decimal::compute_floor() const {
  constexpr std::int64_t max_digit_count = 19;
  const Int128 sign = tag_ == negative ? -1 : 1;
  if (exponent_ > max_digit_count) return sign * (Int128{1} << 64);
  const std::size_t digit_count = integer_digits_.size() + fraction_digits_.size();
  const auto integer_digit_count = static_cast<std::size_t>(std::max<std::int64_t>(exponent_, 0));
  std::uint64_t magnitude = 0;
  for (std::size_t i = 0; i < integer_digit_count; ++i) magnitude = magnitude * 10 + get_digit(i);
  return sign * magnitude - (sign < 0 && digit_count > integer_digit_count ? 1 : 0);
}

std::optional<Int128> Decimal::round_to_scale(int scale) const {
  constexpr std::int64_t max_digit_count = 38;
  if (exponent_ + scale < 0) return 0;
  if (exponent_ + scale > max_digit_count) return std::nullopt;
  const auto digit_count = static_cast<std::size_t>(exponent_ + scale);
  Int128 magnitude = 0;
  for (std::size_t i = 0; i < digit_count; ++i) magnitude = magnitude * 10 + get_digit(i);
  if (get_digit(digit_count) >= 5) ++magnitude;
  return tag_ == negative ? -magnitude : magnitude;
}

unsigned Decimal::get_digit(std::size_t index) const {
  const std::size_t split = integer_digits_.size();
  if (index >= split + fraction_digits_.size()) return 0;
  const char digit = index < split ? integer_digits_[index] : fraction_digits_[index - split];
  return static_cast<unsigned>(digit - '0');
}

void Decimal::encode_to(Buffer& output) const {
  output.push_back(tag_);
  if (tag_ != negative && tag_ != positive) return;
  const std::size_t begin = output.size();
  encode<EncodingMode::ordered>(output, exponent_);
  output.append(integer_digits_);
  output.append(fraction_digits_);
  output.push_back(0);
  if (tag_ == negative) reverse_order(output, begin);
}

std::pair<Decimal::Tag, std::int64_t> Decimal::decode_digits(Decoder& input, auto visit_digit) {
  const auto tag = static_cast<Tag>(input.read<EncodingMode::ordered, char>());
  if (tag != negative && tag != positive) return {tag, 0};
  // The complement of an encoded integer is the encoding of its complement.
  const int mask = tag == negative ? -1 : 0;
  const std::int64_t exponent = input.read<EncodingMode::ordered, std::int64_t>() ^ mask;
  while (const auto digit = static_cast<char>(input.read<EncodingMode::ordered, char>() ^ mask))
    visit_digit(digit);
  return {tag, exponent};
}

void Decimal::skip_encoded(Decoder& input) {
  decode_digits(input, [](char) {});
}

std::string Decimal::format_encoded(Decoder& input) {
  std::string digits;
  auto [tag, exponent] = decode_digits(input, [&](char digit) { digits += digit; });
  if (tag == negative_infinity) return "-inf";
  if (tag == positive_infinity) return "inf";
  if (digits.empty()) return tag == zero ? "0" : "";

  std::string suffix;
  if (exponent < -6 || exponent > 20) suffix = 'e' + std::to_string(std::exchange(exponent, 1) - 1);
  if (exponent < 1) digits.insert(0, static_cast<std::size_t>(1 - std::exchange(exponent, 1)), '0');
  const auto point_index = static_cast<std::size_t>(exponent);
  if (point_index < digits.size()) digits.insert(point_index, 1, '.');
  digits.resize(std::max(digits.size(), point_index), '0');
  return (tag == negative ? "-" : "") + digits + suffix;
}

}  // namespace millrace
