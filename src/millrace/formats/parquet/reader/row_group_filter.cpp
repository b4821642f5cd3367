#include "millrace/formats/parquet/reader/row_group_filter.hpp"

#include <array>
#include <cmath>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/formats/parquet/reader/value_conversion.hpp"
#include "millrace/formats/scan_predicate.hpp"

namespace millrace {
namespace {

/// Statistics omit NaN, which is greater than every number.
bool may_match_nan(const ScanPredicate& predicate) {
  using enum ScanPredicate::Comparison;
  return predicate.comparison == not_equal || predicate.comparison == greater ||
         predicate.comparison == greater_equal;
}

template <class T>
bool has_nan(const Column& column) {
  return column.type() == data_type_of<T> &&
         std::ranges::any_of(column.get_values<T>(), [](T value) { return std::isnan(value); });
}

}  // namespace

bool may_match_statistics(const ScanPredicate& predicate, const ParquetNode& leaf,
                          const ParquetStatistics& statistics) {
  if (statistics.has_only_nulls) return false;
  const bool is_float =
      leaf.field.type == DataType::float32 || leaf.field.type == DataType::float64;
  // A wide decimal is a string, whose order is not that of the statistics.
  if (!statistics.bounds || leaf.annotation == ParquetAnnotation::wide_decimal ||
      (is_float && may_match_nan(predicate)))
    return true;

  const auto& [minimum, maximum] = *statistics.bounds;
  const std::array<std::string_view, 2> views{minimum, maximum};
  Arena arena;
  const void* values = views.data();
  if (leaf.physical_type != ParquetPhysicalType::bytes) {
    void* const array =
        allocate_array<std::uint64_t>(arena, minimum.size() + maximum.size()).data();
    std::ranges::copy(minimum + maximum, static_cast<char*>(array));
    values = array;
  }
  const Column bounds = convert_parquet_values(leaf, values, 2, arena);
  return has_nan<float>(bounds) || has_nan<double>(bounds) || may_match_bounds(predicate, bounds);
}

}  // namespace millrace
