// Chooses the type of an output column from its declared field and from all of its cells.
#pragma once

#include <optional>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/column_statistics.hpp"
#include "millrace/formats/parquet/writer_entries.hpp"

namespace millrace::parquet_writer {

/// Whether a column has the type `declared` whatever its cells are.
inline bool has_fixed_type(const Field& declared) {
  return !declared.details->source_type.empty() || declared.type == DataType::nested;
}

/// Counts the cells that the validity bitmap does not mark as null.
std::size_t count_valid_cells(const Column& cells);

/// The types and ranges of a column's cells. The chosen type only widens as cells are added.
struct ColumnSummary {
  static ColumnSummary from_declared(const Field& declared);

  /// Nulls must be marked in the validity bitmap. A `text` cell counts as a string.
  void add_cells(const Column& cells, Arena& arena);
  void merge(const ColumnSummary& other);

  bool has_text() const { return statistics.string_count != 0; }
  void set_has_text() { statistics.string_count = 1; }

  /// Returns a type that holds all cells exactly, or nullopt if no cell has a type.
  std::optional<DataType> find_type() const;

  /// Returns the final column, which has the name of `declared`.
  OutputColumn choose_column(const Field& declared) const;

  ColumnStatistics statistics{};
  /// The coarsest that holds all times and timestamps.
  TimeUnit time_unit = TimeUnit::second;
  bool has_utc_timestamps = false;
  std::int32_t max_scale = 0;
};

/// Converts `cells` to the type of `target`, which was chosen for them.
Column convert_cells(const Column& cells, const Field& target, Arena& arena);

}  // namespace millrace::parquet_writer
