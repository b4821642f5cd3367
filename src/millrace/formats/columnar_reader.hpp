// The part of a BatchReader that is common to all formats with an explicit schema.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "millrace/formats/input_format.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Implements the projection, `@file`, lines and row numbers for error messages. A format
/// implements seek(), advance_batch() and read_column(). Column indexes are those of get_layout(),
/// so one that is not less than its `width` denotes a field of a struct. The conversion to
/// ScanOptions::schema is implemented here too.
class ColumnarReader : public BatchReader, private RowLocator {
 public:
  const RecordBatch* read_batch() final;
  std::span<const std::string_view> get_lines() final;
  ScanCounters take_counters() final { return std::exchange(counters_, {}); }

 protected:
  struct RowRange {
    /// Zero-based, in the file.
    std::uint64_t first_row = 0;
    std::size_t row_count = 0;
  };

  /// `sample` has the file's schema. Borrows `options`.
  ColumnarReader(const InputFile& file, const TableSample& sample, const ScanOptions& options);

  /// Returns the distinct columns that each batch is expected to read: the projection or, after the
  /// first get_lines(), all columns.
  std::span<const std::size_t> get_active_columns() const { return active_columns_; }

  /// Returns the layout of this file alone.
  const TableLayout& get_layout() const { return layout_; }

  /// Returns the index in this file of the table's `column`, such as that of a ScanPredicate, or
  /// nullopt if the file lacks it.
  std::optional<std::size_t> find_file_column(std::string_view column) const;

  void add_missing_values(std::size_t count) { counters_.missing_value_count += count; }

 private:
  /// Moves to the next batch, of at most `max_row_count` rows. It has none at the end of the split.
  virtual RowRange advance_batch(std::size_t max_row_count) = 0;

  /// Decodes a column of the current batch. It is called at most once per column and batch, and
  /// the result must stay valid until the next advance_batch().
  virtual Column read_column(std::size_t index) = 0;

  /// The origin of a column of the table.
  struct ColumnMapping {
    /// In the file. Without it, the cells are null.
    std::optional<std::size_t> index;
    /// The field of the table, unless the file has the same type.
    const Field* target = nullptr;
  };

  struct CachedColumn {
    Column column;
    std::uint64_t batch_number = 0;
  };

  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const final;
  ColumnMapping map_table_column(std::size_t index) const;
  Column get_mapped_column(const ColumnMapping& mapping);
  void resolve_line_columns();

  const ScanOptions& options_;
  TableLayout layout_;
  /// The layout of ScanOptions::schema, or else `layout_`.
  const TableLayout& table_layout_;
  Schema projected_schema_;
  std::vector<ColumnMapping> projection_;
  std::vector<std::size_t> active_columns_;
  /// The columns in the order of the first file; empty until the first get_lines().
  std::vector<ColumnMapping> line_columns_;
  std::string file_name_;
  /// The cells of `@file`.
  std::vector<std::string_view> file_names_;
  ScanCounters counters_;

  /// One-based.
  std::uint64_t batch_number_ = 0;
  std::uint64_t first_row_ = 0;
  std::vector<CachedColumn> file_columns_;
  std::vector<Column> projected_columns_;
  RecordBatch batch_;
  std::vector<std::string_view> lines_;
  Buffer line_buffer_;
  Arena batch_arena_;
};

}  // namespace millrace
