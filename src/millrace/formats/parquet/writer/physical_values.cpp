#include "millrace/formats/parquet/writer/physical_values.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <format>
#include <optional>
#include <ranges>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/fixed_point.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::parquet_writer {
namespace {

constexpr std::size_t int96_size = 12;

// Each to_integer() and write_fixed_bytes() fails if the result would not be exact.

std::optional<std::int64_t> to_integer(std::integral auto cell, const ColumnLayout& /*layout*/) {
  return static_cast<std::int64_t>(cell);
}

std::optional<std::int64_t> to_integer(Date cell, const ColumnLayout& /*layout*/) {
  return cell.days;
}

std::optional<std::int64_t> to_integer(Time cell, const ColumnLayout& layout) {
  const std::int64_t tick = nanoseconds_per_second / get_ticks_per_second(layout.time_unit);
  return cell.nanoseconds % tick == 0 ? std::optional(cell.nanoseconds / tick) : std::nullopt;
}

std::optional<std::int64_t> narrow_to_int64(Int128 value) {
  const auto narrowed = static_cast<std::int64_t>(value);
  return narrowed == value ? std::optional(narrowed) : std::nullopt;
}

std::optional<std::int64_t> to_integer(const Timestamp& cell, const ColumnLayout& layout) {
  const auto to_ticks = [&]<std::uint32_t tick>() -> std::optional<std::int64_t> {
    if (cell.nanoseconds % tick != 0) return std::nullopt;
    return narrow_to_int64(Int128{cell.seconds} * (nanoseconds_per_second / tick) +
                           cell.nanoseconds / tick);
  };
  // Division by a constant is several times faster.
  if (layout.time_unit == TimeUnit::microsecond) return to_ticks.operator()<1000>();
  if (layout.time_unit == TimeUnit::nanosecond) return to_ticks.operator()<1>();
  return to_ticks.operator()<1'000'000>();
}

std::optional<Int128> get_unscaled(const FixedPoint& cell, int scale) {
  if (cell.scale == scale) return cell.unscaled;
  const std::optional<FixedPoint> rescaled = rescale(cell, scale);
  if (!rescaled || !std::is_eq(compare_fixed_points(cell, *rescaled))) return std::nullopt;
  return rescaled->unscaled;
}

std::optional<std::int64_t> to_integer(const FixedPoint& cell, const ColumnLayout& layout) {
  const auto value = get_unscaled(cell, layout.scale).and_then(narrow_to_int64);
  const bool is_narrow = layout.physical_type == PhysicalType::int32;
  return value && (!is_narrow || std::in_range<std::int32_t>(*value)) ? value : std::nullopt;
}

/// A decimal is a big-endian integer in two's complement.
bool write_fixed_bytes(const FixedPoint& cell, const ColumnLayout& layout, std::span<char> output) {
  std::optional<Int128> unscaled = get_unscaled(cell, layout.scale);
  if (!unscaled) return false;
  for (char& byte : output | std::views::reverse)
    byte = static_cast<char>(std::exchange(*unscaled, *unscaled >> 8));
  return *unscaled == (static_cast<signed char>(output.front()) < 0 ? -1 : 0);
}

/// INT96 has the nanoseconds of the day, and the Julian day number.
bool write_fixed_bytes(const Timestamp& cell, const ColumnLayout& /*layout*/,
                       std::span<char> output) {
  constexpr std::int64_t epoch_julian_day = 2'440'588;
  const std::int64_t day = floor_divide(cell.seconds, seconds_per_day) + epoch_julian_day;
  store(output.data(),
        floor_modulo(cell.seconds, seconds_per_day) * nanoseconds_per_second + cell.nanoseconds);
  store(output.data() + sizeof(std::int64_t), static_cast<std::uint32_t>(day));
  return day >= INT32_MIN && day <= UINT32_MAX;
}

/// `cell` was read from a half-precision float.
bool write_fixed_bytes(float cell, const ColumnLayout& /*layout*/, std::span<char> output) {
  const auto bits = std::bit_cast<std::uint32_t>(cell);
  std::uint32_t magnitude = bits >> 13 & 0x3FF;
  if (std::abs(cell) < 0x1p-14F) {
    magnitude = static_cast<std::uint32_t>(std::abs(cell) * 0x1p24F);
  } else {
    magnitude |= std::min((bits >> 23 & 0xFF) - 112, 31U) << 10;
  }
  store(output.data(), static_cast<std::uint16_t>((bits >> 16 & 0x8000) | magnitude));
  return (bits & 0x1FFF) == 0;
}

bool write_uuid(std::string_view text, std::span<char> output) {
  for (char& byte : output) {
    if (text.starts_with('-')) text.remove_prefix(1);
    std::uint8_t value = 0;
    const std::string_view digits = text.substr(0, 2);
    if (std::from_chars(digits.begin(), digits.end(), value, 16).ptr - digits.begin() != 2)
      return false;
    byte = static_cast<char>(value);
    text.remove_prefix(2);
  }
  return text.empty();
}

/// `text` is a decimal that exceeds FixedPoint, with all the digits of its scale.
bool write_wide_decimal(std::string_view text, std::span<char> output) {
  const bool is_negative = text.starts_with('-');
  std::ranges::fill(output, 0);
  for (const char digit : text.substr(is_negative ? 1 : 0)) {
    if (digit == '.') continue;
    if (digit < '0' || digit > '9') return false;
    int carry = is_negative ? '0' - digit : digit - '0';
    for (char& byte : output | std::views::reverse) {
      carry += static_cast<unsigned char>(byte) * 10;
      byte = static_cast<char>(std::exchange(carry, carry >> 8));
    }
  }
  return true;
}

bool write_fixed_bytes(std::string_view cell, const ColumnLayout& layout, std::span<char> output) {
  if (layout.annotation == Annotation::uuid) return write_uuid(cell, output);
  if (layout.annotation == Annotation::decimal) return write_wide_decimal(cell, output);
  return cell.size() == output.size() && cell.copy(output.data(), cell.size()) == cell.size();
}

/// Returns the index of the first cell that cannot be stored, if there is one.
template <class T>
std::optional<std::size_t> try_append_values(std::span<const T> cells, ChunkEncoder& encoder,
                                             Arena& arena) {
  const ColumnLayout& layout = encoder.get_layout();
  const PhysicalType type = layout.physical_type;
  if constexpr (requires { write_fixed_bytes(cells[0], layout, {}); } && !std::is_integral_v<T> &&
                !std::is_same_v<T, double>) {
    if (type == PhysicalType::fixed_byte_array || type == PhysicalType::int96) {
      const std::size_t size = type == PhysicalType::int96 ? int96_size : layout.value_size;
      const std::span values = allocate_array<std::string_view>(arena, cells.size());
      for (std::size_t index = 0; index < cells.size(); ++index) {
        const std::span bytes(arena.allocate(size), size);
        if (!write_fixed_bytes(cells[index], layout, bytes)) return index;
        values[index] = std::string_view(bytes);
      }
      encoder.append_byte_arrays(values);
      return std::nullopt;
    }
  }
  if constexpr (std::is_same_v<T, std::string_view>) {
    if (type != PhysicalType::byte_array) return 0;
    encoder.append_byte_arrays(cells);
  } else if constexpr (std::is_floating_point_v<T>) {
    encoder.append_floats(cells);
  } else if constexpr (std::is_same_v<T, std::int64_t>) {
    encoder.append_integers(cells);
  } else if constexpr (std::is_same_v<T, Number>) {
    return 0;
  } else {
    const std::span values = allocate_array<std::int64_t>(arena, cells.size());
    for (std::size_t index = 0; index < cells.size(); ++index) {
      const std::optional<std::int64_t> value = to_integer(cells[index], layout);
      if (!value) return index;
      values[index] = *value;
    }
    encoder.append_integers(values);
  }
  return std::nullopt;
}

}  // namespace

void append_physical_values(const Column& cells, std::string_view column_name,
                            ChunkEncoder& encoder, Arena& arena) {
  if (cells.size() == 0) return;
  const std::optional<std::size_t> invalid_index = visit_type(cells.type(), [&]<class T> {
    return try_append_values(cells.get_values<T>(), encoder, arena);
  });
  if (!invalid_index) return;
  throw Error(std::format("the Parquet type of the column {} cannot hold the {} value '{}' exactly",
                          column_name, get_type_name(cells.type()),
                          printable(cast_to_text(cells, arena)[*invalid_index], 60)));
}

}  // namespace millrace::parquet_writer
