#include "millrace/formats/parquet/reader/value_conversion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <format>
#include <stdexcept>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/columnar/fixed_point.hpp"
#include "millrace/columnar/temporal.hpp"

namespace millrace {
namespace {

using Int96 = std::array<char, 12>;

Timestamp convert_int96(const Int96& value, bool is_utc) {
  constexpr std::int64_t julian_day_of_epoch = 2'440'588;
  const auto nanoseconds = load<std::int64_t>(value.data());
  const std::int64_t days = load<std::int32_t>(value.data() + 8) - julian_day_of_epoch;
  return {days * seconds_per_day + floor_divide(nanoseconds, nanoseconds_per_second),
          static_cast<std::uint32_t>(floor_modulo(nanoseconds, nanoseconds_per_second)), is_utc};
}

template <TimeUnit unit>
Timestamp convert_timestamp(std::int64_t ticks, bool is_utc) {
  constexpr std::int64_t rate = get_ticks_per_second(unit);
  return {floor_divide(ticks, rate),
          static_cast<std::uint32_t>(floor_modulo(ticks, rate) * (nanoseconds_per_second / rate)),
          is_utc};
}

Time convert_time(std::int64_t ticks, TimeUnit unit) {
  const std::int64_t rate = get_ticks_per_second(unit);
  if (ticks < 0 || ticks > seconds_per_day * rate)
    throw std::runtime_error(std::format("the time value {} is not within a day", ticks));
  return {ticks * (nanoseconds_per_second / rate)};
}

bool is_negative_decimal(std::string_view bytes) {
  return !bytes.empty() && static_cast<signed char>(bytes.front()) < 0;
}

/// `bytes` is a big-endian two's complement integer.
Int128 convert_big_endian(std::string_view bytes) {
  constexpr Int128 limit = get_power_of_ten(FixedPoint::max_precision);
  Int128 value = is_negative_decimal(bytes) ? -1 : 0;
  bool is_in_range = true;
  for (const char byte : bytes) {
    is_in_range &= (value << 8 >> 8) == value;
    value = value << 8 | static_cast<unsigned char>(byte);
  }
  if (!is_in_range || value <= -limit || value >= limit)
    throw std::runtime_error("a decimal value exceeds the precision of its column");
  return value;
}

/// `bytes` is as above. The result has the form of print_fixed_point().
std::string format_wide_decimal(std::string_view bytes, std::size_t scale) {
  constexpr std::size_t max_size = 64;
  if (bytes.size() > max_size)
    throw std::runtime_error("a decimal value exceeds the precision of its column");
  const bool is_negative = is_negative_decimal(bytes);
  // The least significant digit is first.
  std::string digits(scale + 1, '0');
  const auto multiply_and_add = [&](int factor, int carry) {
    for (char& digit : digits) {
      carry += (digit - '0') * factor;
      digit = static_cast<char>('0' + carry % 10);
      carry /= 10;
    }
    for (; carry != 0; carry /= 10) digits += static_cast<char>('0' + carry % 10);
  };
  for (const char byte : bytes)
    multiply_and_add(256, static_cast<unsigned char>(is_negative ? ~byte : byte));
  if (is_negative) multiply_and_add(1, 1);
  if (scale != 0) digits.insert(scale, 1, '.');
  if (is_negative) digits += '-';
  std::ranges::reverse(digits);
  return digits;
}

std::string_view format_uuid(std::string_view bytes, Arena& arena) {
  constexpr std::size_t text_size = 36;
  constexpr std::string_view hex_digits = "0123456789abcdef";
  char* const text = arena.allocate(text_size);
  char* next = text;
  for (std::size_t i = 0; i < 16; ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) *next++ = '-';
    const auto byte = static_cast<unsigned char>(bytes.at(i));
    *next++ = hex_digits[byte / 16U];
    *next++ = hex_digits[byte % 16U];
  }
  return {text, text_size};
}

float convert_float16(std::string_view bytes) {
  const auto bits = std::bit_cast<std::uint16_t>(std::array{bytes.at(0), bytes.at(1)});
  const int exponent = bits >> 10 & 0x1F;
  const int fraction = bits & 0x3FF;
  float magnitude = fraction == 0 ? INFINITY : NAN;
  if (exponent != 0x1F) {
    magnitude = std::ldexp(static_cast<float>(exponent == 0 ? fraction : fraction + 0x400),
                           std::max(exponent, 1) - 25);
  }
  return bits >> 15 != 0 ? -magnitude : magnitude;
}

class ValueConverter {
 public:
  ValueConverter(const ParquetNode& leaf, const void* values, std::size_t count, Arena& arena)
      : leaf_(leaf), field_(leaf.field), values_(values), count_(count), arena_(arena) {}

  Column convert_values() const {
    if (field_.has_only_nulls) {
      if (count_ != 0) throw std::runtime_error("a column of the null type has a value");
      return {field_.type, values_, 0};
    }
    if (leaf_.annotation != ParquetAnnotation::none) return convert_annotated();
    switch (field_.type) {
      case DataType::int8:
      case DataType::uint8:
        return transform_values<std::int32_t>(
            [](auto value) { return static_cast<std::int8_t>(value); });
      case DataType::int16:
      case DataType::uint16:
        return transform_values<std::int32_t>(
            [](auto value) { return static_cast<std::int16_t>(value); });
      case DataType::decimal:
        return convert_decimals();
      case DataType::time:
        return transform_integers(
            [unit = field_.time_unit](auto ticks) { return convert_time(ticks, unit); });
      case DataType::timestamp:
        return convert_timestamps();
      default:
        return {field_.type, values_, count_};
    }
  }

 private:
  template <class Value>
  Column transform_values(auto convert) const {
    const std::span values(static_cast<const Value*>(values_), count_);
    const std::span cells = allocate_array<decltype(convert(values[0]))>(arena_, count_);
    std::ranges::transform(values, cells.begin(), convert);
    return {field_.type, cells.data(), count_};
  }

  Column transform_integers(auto convert) const {
    return leaf_.physical_type == ParquetPhysicalType::int32
               ? transform_values<std::int32_t>(convert)
               : transform_values<std::int64_t>(convert);
  }

  Column convert_annotated() const {
    if (leaf_.annotation == ParquetAnnotation::float16)
      return transform_values<std::string_view>(convert_float16);
    return transform_values<std::string_view>([&](std::string_view bytes) {
      return leaf_.annotation == ParquetAnnotation::uuid
                 ? format_uuid(bytes, arena_)
                 : arena_.copy(format_wide_decimal(bytes, static_cast<std::size_t>(field_.scale)));
    });
  }

  Column convert_decimals() const {
    const std::int32_t scale = field_.scale;
    if (leaf_.physical_type != ParquetPhysicalType::bytes)
      return transform_integers([scale](auto value) { return FixedPoint{value, scale}; });
    return transform_values<std::string_view>(
        [scale](std::string_view bytes) { return FixedPoint{convert_big_endian(bytes), scale}; });
  }

  /// The unit is a template argument, so that no division instruction is needed.
  template <TimeUnit unit>
  Column convert_ticks(bool is_utc) const {
    return transform_values<std::int64_t>(
        [is_utc](std::int64_t ticks) { return convert_timestamp<unit>(ticks, is_utc); });
  }

  Column convert_timestamps() const {
    const bool is_utc = !field_.details->time_zone.empty();
    if (leaf_.physical_type == ParquetPhysicalType::int96)
      return transform_values<Int96>(
          [is_utc](const Int96& value) { return convert_int96(value, is_utc); });
    if (field_.time_unit == TimeUnit::millisecond)
      return convert_ticks<TimeUnit::millisecond>(is_utc);
    return field_.time_unit == TimeUnit::microsecond ? convert_ticks<TimeUnit::microsecond>(is_utc)
                                                     : convert_ticks<TimeUnit::nanosecond>(is_utc);
  }

  const ParquetNode& leaf_;
  const Field& field_;
  const void* values_;
  std::size_t count_;
  Arena& arena_;
};

}  // namespace

Column convert_parquet_values(const ParquetNode& leaf, const void* values, std::size_t count,
                              Arena& arena) {
  return ValueConverter(leaf, values, count, arena).convert_values();
}

}  // namespace millrace
