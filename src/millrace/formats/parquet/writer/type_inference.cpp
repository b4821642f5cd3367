#include "millrace/formats/parquet/writer/type_inference.hpp"

#include <algorithm>
#include <bit>

#include "millrace/columnar/cast.hpp"
#include "millrace/columnar/temporal.hpp"
#include "millrace/formats/parquet/writer/text_numbers.hpp"

namespace millrace::parquet_writer {
namespace {

template <class... Types>
constexpr unsigned to_type_mask(Types... types) {
  return (... | (1U << std::to_underlying(types)));
}

constexpr unsigned integer_mask = to_type_mask(DataType::float32) - to_type_mask(DataType::int8);
constexpr unsigned float_mask = to_type_mask(DataType::float32, DataType::float64);

/// Records the types and the ranges of `numbers`.
void add_numbers(std::span<const Number> numbers, ColumnStatistics& statistics) {
  std::int64_t min = INT64_MAX;
  std::int64_t max = INT64_MIN;
  bool has_doubles = false;
  for (const Number& number : numbers) {
    if (number.is_int64()) {
      min = std::min(min, number.int64());
      max = std::max(max, number.int64());
    } else if (number.kind() == Number::Kind::float64) {
      has_doubles = true;
    } else if (number.is_integer() && number.integer() >> 64 != 0) {
      statistics.add_type(DataType::decimal);
    } else if (!number.is_null()) {
      statistics.add_number(number);
    }
  }
  if (has_doubles) statistics.add_type(DataType::float64);
  if (min > max) return;
  statistics.add_number(Number(min));
  statistics.add_number(Number(max));
  if (min >= -max_contiguous_double && max <= max_contiguous_double) return;
  for (const Number& number : numbers)
    if (number.is_int64() && !statistics.has_inexact_integers) statistics.add_number(number);
}

void widen_time_unit(TimeUnit& unit, std::int64_t nanoseconds) {
  while (nanoseconds % (nanoseconds_per_second / get_ticks_per_second(unit)) != 0)
    unit = static_cast<TimeUnit>(std::to_underlying(unit) + 1);
}

/// Replaces the types that Parquet lacks, in `field` and its descendants.
void replace_unsupported_types(Field& field) {
  if (!field.details->source_type.empty()) return;
  if (field.type == DataType::text) field.type = DataType::string;
  if (field.type == DataType::number ||
      (field.type == DataType::nested && field.details->children.empty()))
    field.type = DataType::json;
  if (field.type != DataType::nested) field.details->children.clear();
  for (Field& child : field.details->children) replace_unsupported_types(child);
}

/// Requires that `T` holds each of `cells`, which are of type `number`.
template <class T>
Column narrow_numbers(const Column& cells, Arena& arena) {
  const std::span values = allocate_array<T>(arena, cells.size());
  std::ranges::transform(cells.get_values<Number>(), values.begin(), [](const Number& number) {
    if constexpr (std::is_integral_v<T>) {
      return number.int64();
    } else {
      return number.to_double();
    }
  });
  return {data_type_of<T>, values.data(), values.size(), cells.get_validity()};
}

}  // namespace

std::size_t count_valid_cells(const Column& cells) {
  const std::uint64_t* const words = cells.get_validity();
  if (words == nullptr) return cells.size();
  int count = 0;
  for (std::size_t row = 0; row < cells.size(); row += 64)
    count += std::popcount(words[row / 64] << (64 - std::min(cells.size() - row, 64UZ)));
  return static_cast<std::size_t>(count);
}

ColumnSummary ColumnSummary::from_declared(const Field& declared) {
  ColumnSummary summary;
  if (declared.has_only_nulls || declared.type == DataType::number) return summary;
  if (declared.type == DataType::text) {
    summary.set_has_text();
  } else {
    summary.statistics.add_type(declared.type);
  }
  return summary;
}

void ColumnSummary::add_cells(const Column& cells, Arena& arena) {
  if (count_valid_cells(cells) == 0) return;
  const DataType type = cells.type();
  if (type == DataType::number) return add_numbers(cells.get_values<Number>(), statistics);
  if (is_integer_type(type)) {
    // The column keeps its width, which the type of a Number does not show.
    const unsigned type_mask = statistics.type_mask;
    add_numbers(cast_to_numbers(cells, arena), statistics);
    statistics.type_mask = type_mask;
  }
  statistics.add_type(type == DataType::text ? DataType::string : type);
  const auto for_each_value = [&]<class T>(auto visit) {
    for (std::size_t row = 0; row < cells.size(); ++row)
      if (!cells.is_null(row)) visit(cells.get_values<T>()[row]);
  };
  if (type == DataType::decimal) {
    for_each_value.operator()<FixedPoint>(
        [&](const FixedPoint& value) { max_scale = std::max(max_scale, value.scale); });
  } else if (type == DataType::time) {
    for_each_value.operator()<Time>(
        [&](Time time) { widen_time_unit(time_unit, time.nanoseconds); });
  } else if (type == DataType::timestamp) {
    for_each_value.operator()<Timestamp>([&](const Timestamp& timestamp) {
      widen_time_unit(time_unit, timestamp.nanoseconds);
      has_utc_timestamps |= timestamp.is_utc;
    });
  }
}

void ColumnSummary::merge(const ColumnSummary& other) {
  statistics.merge(other.statistics);
  time_unit = std::max(time_unit, other.time_unit);
  has_utc_timestamps |= other.has_utc_timestamps;
  max_scale = std::max(max_scale, other.max_scale);
}

std::optional<DataType> ColumnSummary::find_type() const {
  const unsigned mask = statistics.type_mask;
  if (statistics.has_type(DataType::json)) return DataType::json;
  if (mask == 0 || std::has_single_bit(mask)) return statistics.find_common_type();
  if (mask == to_type_mask(DataType::date, DataType::timestamp)) return DataType::timestamp;
  if (mask == to_type_mask(DataType::binary, DataType::string)) return DataType::binary;
  if ((mask & ~integer_mask) == to_type_mask(DataType::decimal)) return DataType::decimal;
  // JSON distinguishes a typed string from a number with the same text.
  const DataType mixed_type = has_text() ? DataType::string : DataType::json;
  if ((mask & ~(integer_mask | float_mask)) != 0) return mixed_type;
  if ((mask & float_mask) == 0 && statistics.min_integer < 0 && statistics.max_integer > INT64_MAX)
    return has_text() ? DataType::string : DataType::decimal;
  const std::optional<DataType> type = statistics.find_common_type();
  return type == DataType::string ? mixed_type : type;
}

OutputColumn ColumnSummary::choose_column(const Field& declared) const {
  Field field = declared;
  if (!has_fixed_type(declared)) {
    const DataType type = find_type().value_or(declared.type == DataType::number
                                                   ? statistics.choose_default_type(declared.type)
                                                   : DataType::string);
    if (type != declared.type) field = make_derived_field(declared, type);
    if (type == DataType::decimal &&
        (max_scale > field.scale || !std::has_single_bit(statistics.type_mask))) {
      field.precision = FixedPoint::max_precision;
      field.scale = std::max(field.scale, max_scale);
    }
    field.time_unit = std::max(field.time_unit, time_unit);
    if (has_utc_timestamps && field.details->time_zone.empty()) field.details->time_zone = "UTC";
  }
  replace_unsupported_types(field);
  return {std::move(field), statistics.has_nulls};
}

Column convert_cells(const Column& cells, const Field& target, Arena& arena) {
  const DataType type = cells.type();
  if (type == target.type || count_valid_cells(cells) == 0) return cells;
  const bool is_inferred_number = type == DataType::number && !has_fixed_type(target);
  if (is_inferred_number && target.type == DataType::int64)
    return narrow_numbers<std::int64_t>(cells, arena);
  if (is_inferred_number && target.type == DataType::float64)
    return narrow_numbers<double>(cells, arena);
  if (target.type != DataType::string) return cast_column(cells, target, arena);
  const bool may_have_floats = type >= DataType::float32 && type <= DataType::number;
  const auto* const texts =
      may_have_floats ? format_numbers(cells, arena).data() : cast_to_text(cells, arena).data();
  return {DataType::string, texts, cells.size(), cells.get_validity()};
}

}  // namespace millrace::parquet_writer
