// The view of a RecordBatch that a job's mappers receive from `row_batches()`.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

class BatchReader;

/// Consecutive rows, stored by column. Columns are numbered from 0 in the order in which the job
/// requested them. Every view is valid until the callback that received the batch returns.
class RowBatch {
 public:
  static constexpr std::size_t capacity = RecordBatch::max_row_count;

  /// Returns the maximum size() for a job that reads `column_count` columns.
  static constexpr std::size_t get_capacity(std::size_t column_count) {
    constexpr std::size_t max_cell_count = 256 * capacity;
    return std::clamp(max_cell_count / std::max(column_count, 1UZ), 1UZ, capacity);
  }

  /// Advances to the next batch of `reader`, which is borrowed. Returns false if there is none.
  bool read_from(BatchReader& reader);

  std::size_t size() const { return batch_.row_count; }

  /// Returns the cells of a column as text. A typed column is formatted by the first call.
  std::span<const std::string_view> column(std::size_t index) const {
    if (index >= batch_.columns.size() || batch_.columns[index].type() < DataType::string)
        [[unlikely]]
      return format_column(index);
    return batch_.columns[index].get_values<std::string_view>();
  }

  /// Returns the cells of a column that the file stores as numbers; empty for any other column.
  std::span<const Number> numbers(std::size_t index) const;

  /// As numbers(), except that text cells are parsed; a missing value gives a null Number. A cell
  /// that is not a number fails the job, with `column_name` in the message.
  std::span<const Number> parse_numbers(std::size_t index, std::string_view column_name) const;

  /// Returns the rows as lines in the layout of the input's first file. They are tab-separated if
  /// that file is not text.
  std::span<const std::string_view> lines() const {
    return lines_.empty() ? fetch_lines() : lines_;
  }

  DecimalSeparator decimal_separator() const {
    return batch_.columns.empty() ? DecimalSeparator::point
                                  : batch_.schema->fields.front().decimal_separator;
  }

  /// Returns the typed columns. Its `lines` are in the layout of the current file, which can differ
  /// from that of lines().
  const RecordBatch& get_record_batch() const { return batch_; }

  /// Fails the job with the file, the line or row number of `row`, and `reason`.
  [[noreturn]] void reject(std::size_t row, std::string_view reason) const;

  /// As reject(), for a cell. `predicate` follows the cell's text and `column_name` in the message.
  [[noreturn]] void reject_cell(std::size_t row, std::size_t index, std::string_view column_name,
                                std::string_view predicate) const;

 private:
  /// The conversions of one typed column. Each is empty until it is requested.
  struct ColumnCasts {
    std::span<const std::string_view> texts;
    std::span<const Number> numbers;
  };

  std::span<const std::string_view> format_column(std::size_t index) const;
  std::span<const std::string_view> fetch_lines() const;
  /// Throws if `index` is out of range.
  ColumnCasts& get_casts(std::size_t index) const;

  RecordBatch batch_;
  BatchReader* reader_ = nullptr;
  mutable std::span<const std::string_view> lines_;
  mutable std::vector<ColumnCasts> casts_;
  mutable Arena cast_arena_;
};

}  // namespace millrace
