#include "millrace/formats/column_statistics.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <format>
#include <limits>
#include <string>

#include "millrace/util/error.hpp"
#include "millrace/util/read_number.hpp"

namespace millrace {
namespace {

constexpr std::uint64_t first_fill_pattern = std::uint64_t{1} << 63;
/// In the order of increasing width.
constexpr std::array integer_types{DataType::boolean, DataType::int8,   DataType::uint8,
                                   DataType::int16,   DataType::uint16, DataType::int32,
                                   DataType::uint32,  DataType::int64,  DataType::uint64};

struct IntegerRange {
  Int128 min = 0;
  Int128 max = 0;
};

IntegerRange get_integer_range(DataType type) {
  return visit_type(type, []<class T>() -> IntegerRange {
    if constexpr (std::is_integral_v<T>) {
      return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
    } else {
      return {};
    }
  });
}

/// Returns the digits of the mantissa of `literal`, without leading and trailing zeros.
std::string get_significant_digits(std::string_view literal) {
  std::string digits;
  for (const char byte : literal.substr(0, literal.find_first_of("eE")))
    if (byte >= (digits.empty() ? '1' : '0') && byte <= '9') digits += byte;
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

/// Whether `value`, printed in its shortest form or with as many digits as `literal` has, has the
/// digits of `literal`. That accepts `0.1` and `0.10000000000000001`, but not `9007199254740993.0`.
bool preserves_digits(double value, std::string_view literal) {
  if (literal.size() <= std::numeric_limits<double>::digits10 && std::isnormal(value)) return true;
  const std::string digits = get_significant_digits(literal);
  if (digits.empty()) return true;
  std::array<char, Number::max_text_size> shortest{};
  const char* const end =
      std::to_chars(shortest.begin(), shortest.end(), value, std::chars_format::scientific).ptr;
  return digits == get_significant_digits({shortest.data(), end}) ||
         digits == get_significant_digits(std::format("{:.{}e}", value, digits.size() - 1));
}

bool has_leading_zeros(std::string_view literal) {
  if (literal.starts_with('-') || literal.starts_with('+')) literal.remove_prefix(1);
  return literal.size() > 1 && literal[0] == '0' && literal[1] >= '0' && literal[1] <= '9';
}

/// Whether a numeric column can store `number`, which was parsed from `literal`, without loss.
bool is_lossless(const Number& number, std::string_view literal, DecimalSeparator separator) {
  if (number.is_null()) return false;
  if (number.is_integer())
    return is_plain_integer(literal) && (number.is_int64() || number.integer() >> 64 == 0);
  if (separator == DecimalSeparator::either && is_ambiguous_number(literal)) return false;
  return !has_leading_zeros(literal) && preserves_digits(number.to_double(), literal);
}

}  // namespace

Number parse_text_cell(std::string_view text, DecimalSeparator separator) {
  if (text == "-0") return Number(-0.0);
  if (const Number number = read_number(text, separator); !number.is_null()) return number;
  const Number special = parse_numeric_cell(text, DecimalSeparator::point).value_or(Number());
  return std::isinf(special.to_double()) ? special : Number();
}

Number parse_lossless_number(std::string_view text, DecimalSeparator separator) {
  const Number number = parse_text_cell(text, separator);
  return is_lossless(number, text, separator) ? number : Number();
}

void ColumnStatistics::add_integer(Int128 value) {
  if (value < min_integer) min_integer = static_cast<std::int64_t>(value);
  if (value > max_integer) max_integer = static_cast<std::uint64_t>(value);
  if (value >= -max_contiguous_double && value <= max_contiguous_double) [[likely]]
    return;
  if (!has_inexact_integers)
    has_inexact_integers = static_cast<Int128>(static_cast<double>(value)) != value;
  const std::uint64_t fill_index = static_cast<std::uint64_t>(value) - first_fill_pattern;
  if (fill_index < 64) used_fill_mask |= std::uint64_t{1} << fill_index;
}

void ColumnStatistics::add_number(const Number& number) {
  if (!number.is_integer())
    return add_type(number.kind() == Number::Kind::float32 ? DataType::float32 : DataType::float64);
  add_type(number.is_int64() ? DataType::int64 : DataType::uint64);
  add_integer(number.integer());
}

void ColumnStatistics::add_string(DataType type, std::string_view text,
                                  DecimalSeparator separator) {
  ++string_count;
  total_string_size += text.size();
  max_string_size = std::max<std::uint64_t>(max_string_size, text.size());
  if (type == DataType::string || has_type(DataType::string)) return add_type(DataType::string);
  if (text.empty()) {
    has_nulls = true;
  } else if (const Number number = parse_lossless_number(text, separator); !number.is_null()) {
    add_number(number);
  } else {
    add_type(DataType::string);
  }
}

void ColumnStatistics::merge(const ColumnStatistics& other) {
  type_mask |= other.type_mask;
  has_nulls |= other.has_nulls;
  min_integer = std::min(min_integer, other.min_integer);
  max_integer = std::max(max_integer, other.max_integer);
  has_inexact_integers |= other.has_inexact_integers;
  used_fill_mask |= other.used_fill_mask;
  string_count += other.string_count;
  total_string_size += other.total_string_size;
  max_string_size = std::max(max_string_size, other.max_string_size);
}

std::optional<DataType> ColumnStatistics::find_common_type() const {
  if (type_mask == 0) return std::nullopt;
  if (std::has_single_bit(type_mask)) return static_cast<DataType>(std::countr_zero(type_mask));
  if (has_type(DataType::string)) return DataType::string;
  if (has_type(DataType::float32) || has_type(DataType::float64))
    return has_inexact_integers ? DataType::string : DataType::float64;

  IntegerRange required;
  for (const DataType type : integer_types) {
    if (!has_type(type)) continue;
    const IntegerRange range = get_integer_range(type);
    required = {std::min(required.min, range.min), std::max(required.max, range.max)};
  }
  for (const DataType type : integer_types) {
    const IntegerRange range = get_integer_range(type);
    if (range.min <= required.min && required.max <= range.max) return type;
  }
  // No type covers both uint64 and a signed type, so the values decide.
  if (max_integer <= INT64_MAX) return DataType::int64;
  if (min_integer >= 0) return DataType::uint64;
  if (string_count != 0) return DataType::string;
  throw Error(std::format(
      "a column has the integers {} and {}, but no HDF5 type holds both negative values and values "
      "from 2^63 up; write the result as text",
      min_integer, max_integer));
}

DataType ColumnStatistics::choose_default_type(DataType declared) const {
  if (has_nulls) return string_count != 0 ? DataType::string : DataType::float64;
  return declared == DataType::text ? DataType::string : DataType::int64;
}

std::optional<Int128> ColumnStatistics::find_fill_value(DataType type) const {
  if (type == DataType::boolean) return std::nullopt;
  const IntegerRange range = get_integer_range(type);
  if ((type == DataType::int64 || type == DataType::uint64) && used_fill_mask != UINT64_MAX)
    return (type == DataType::int64 ? range.min : first_fill_pattern) +
           std::countr_one(used_fill_mask);
  const bool is_signed = range.min < 0;
  for (const Int128 candidate :
       {is_signed ? range.min : range.max, is_signed ? range.max : range.min})
    if (candidate < min_integer || candidate > max_integer) return candidate;
  return std::nullopt;
}

}  // namespace millrace
