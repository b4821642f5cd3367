#include "millrace/columnar/sort_key_encoder.hpp"

#include <cmath>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/decimal.hpp"

namespace millrace {

std::expected<void, NumberError> SortKeyEncoder::append_decimal(std::string_view cell,
                                                                DecimalSeparator separator) {
  if (separator == DecimalSeparator::either && is_ambiguous_number(cell))
    return std::unexpected(NumberError::ambiguous_decimal_separator);
  if (const auto decimal = Decimal::parse(cell, separator)) [[likely]] {
    decimal->encode_to(bytes_);
    return {};
  }
  if (separator == DecimalSeparator::comma) {
    if (const auto ungrouped = remove_thousands_separators(cell))
      return append_decimal(*ungrouped, separator);
  }
  // Decimal::parse() accepts every finite number, so `number` is null or infinite.
  const auto number = parse_numeric_cell(cell, separator);
  if (!number) return std::unexpected(number.error());
  Decimal::from_non_finite(*number).encode_to(bytes_);
  return {};
}

void SortKeyEncoder::append_non_int64(const Number& number) {
  const double nearest = number.to_double();
  if (number.is_null() || std::isnan(nearest)) return bytes_.push_back(0);
  if (number < Number(INT64_MIN)) {
    bytes_.push_back(1);
  } else {
    const Number floor(nearest < 0x1p63 ? static_cast<std::int64_t>(std::floor(nearest))
                                        : INT64_MAX);
    append_integer(floor);
    if (std::is_eq(number <=> floor)) return;
    bytes_.data()[bytes_.size() - 1] = 1;
  }
  append_number(number);
}

void SortKeyEncoder::append_number(const Number& number) {
  const double nearest = number.to_double();
  if (number.is_null() || std::isnan(nearest)) return bytes_.push_back(0);
  const Int128 error = number.is_integer() ? number.integer() - static_cast<Int128>(nearest) : 0;
  bytes_.push_back(1);
  encode<EncodingMode::ordered>(bytes_, std::pair(nearest, static_cast<std::int64_t>(error)));
}

SortKeyEncoder::Keys SortKeyEncoder::finish_keys(bool is_descending) {
  if (is_descending) reverse_order(bytes_, 0);
  const char* const bytes = bytes_.data();
  const std::size_t key_count = key_count_;
  for (std::size_t i = 0; i < key_count; ++i)
    keys_[i] = {bytes + key_ends_[i], bytes + key_ends_[i + 1]};
  return {keys_.data(), key_count};
}

std::string SortKeyDecoder::format_decimal() { return Decimal::format_encoded(decoder_); }

std::string SortKeyDecoder::format_integer() {
  std::string floor;
  if (*get_position() != 1) {
    ScalarBuffer buffer;
    const Column cell = read_cell(DataType::int64, buffer);
    if (cell.is_null(0)) return floor;
    floor = std::to_string(cell.get_values<std::int64_t>().front());
  }
  return read_byte() == 0 ? floor : format_number();
}

std::string SortKeyDecoder::format_number() {
  if (read_byte() == 0) return "";
  const auto [nearest, error] =
      decoder_.read<EncodingMode::ordered, std::pair<double, std::int64_t>>();
  return to_canonical_text(error == 0 ? Number(nearest)
                                      : Number::from_int128(static_cast<Int128>(nearest) + error));
}

}  // namespace millrace
