// Builds RecordBatches from rows.
#pragma once

#include <array>
#include <functional>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Transposes rows, which are appended cell by cell, into RecordBatches. A batch ends when it is
/// full, and before a row whose cell count or cell types differ from those of the preceding rows.
class RecordBatchBuilder {
 public:
  /// The batch is valid during the call.
  using Consumer = std::function<void(const RecordBatch&)>;

  /// Borrows `schema`, which may have fewer fields than a row has cells.
  RecordBatchBuilder(const Schema& schema, Consumer consumer)
      : schema_(schema), consumer_(std::move(consumer)) {}

  /// `T` is the C++ type of a fixed-size DataType.
  template <class T>
  void append_value(const T& value) {
    store(prepare_cell(data_type_of<T>, sizeof(T)), value);
  }

  /// Copies `text`. `type` must be variable-size.
  void append_string(DataType type, std::string_view text) {
    char* const cell = prepare_cell(type, sizeof(std::string_view));
    store(cell, strings_[string_arena_index_].copy(text));
  }

  void append_null(DataType type);

  /// Appends the cell at `row` of `column`, with its type.
  void append_cell(const Column& column, std::size_t row);

  /// Equivalent to append_value() for each of `values` and then end_row(). Consecutive calls with
  /// the same types check those once per row instead of once per cell.
  template <class... T>
  void append_row(T... values) {
    static constexpr std::array row_types{data_type_of<T>...};
    if (row_types_ != row_types.data() || has_open_row()) [[unlikely]] {
      const bool is_complete_row = !has_open_row();
      (append_value(values), ...);
      end_row();
      row_types_ = is_complete_row ? row_types.data() : nullptr;
      return;
    }
    const std::size_t row = row_count_++;
    const ColumnBuffer* buffer = buffers_.data();
    (store(buffer++->values + row * sizeof(T), values), ...);
    if (row + 1 == max_row_count_) [[unlikely]]
      flush();
  }

  /// Passes the buffered rows and then `batch`, without a copy, to the consumer. There must be no
  /// open row.
  void append_batch(const RecordBatch& batch);

  bool has_open_row() const { return column_index_ != 0; }
  std::size_t get_open_cell_count() const { return column_index_; }

  void end_row() {
    if (column_index_ != buffers_.size()) [[unlikely]]
      set_column_count(column_index_);
    column_index_ = 0;
    if (++row_count_ == max_row_count_ || strings_[string_arena_index_].used() > max_string_bytes)
        [[unlikely]]
      flush();
  }

  /// Passes the complete rows to the consumer, and keeps the cells of an open row.
  void flush();

 private:
  static constexpr std::size_t max_string_bytes = 1_MiB;

  struct ColumnBuffer {
    DataType type = DataType::text;
    bool has_nulls = false;
    char* values = nullptr;
    std::array<std::uint64_t, RecordBatch::max_row_count / 64> validity{};
    AlignedBuffer storage;
  };

  /// Returns the address of the next cell of the open row.
  char* prepare_cell(DataType type, std::size_t cell_size) {
    if (column_index_ == buffers_.size() || buffers_[column_index_].type != type) [[unlikely]]
      set_column_type(type);
    return buffers_[column_index_++].values + row_count_ * cell_size;
  }

  void set_column_type(DataType type);
  void set_column_count(std::size_t column_count);
  void move_open_cell(ColumnBuffer& buffer, std::size_t row);

  const Schema& schema_;
  Consumer consumer_;
  std::vector<ColumnBuffer> buffers_;
  std::vector<Column> columns_;
  /// flush() copies the strings of an open row from one arena to the other.
  std::array<Arena, 2> strings_;
  std::size_t string_arena_index_ = 0;
  std::size_t row_count_ = 0;
  std::size_t column_index_ = 0;
  /// Lower for a wide table, and 1 until the first row has shown the width.
  std::size_t max_row_count_ = 1;
  /// Identifies the instantiation of append_row() whose types `buffers_` has, if any.
  const DataType* row_types_ = nullptr;
};

}  // namespace millrace
