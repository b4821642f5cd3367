#include "millrace/columnar/record_batch_builder.hpp"

#include <algorithm>

namespace millrace {
namespace {

/// Bounds the memory of a batch of a wide table.
constexpr std::size_t max_cell_count = 64 * RecordBatch::max_row_count;

}  // namespace

void RecordBatchBuilder::append_null(DataType type) {
  visit_type(type, [&]<class T> { store(prepare_cell(type, sizeof(T)), T{}); });
  ColumnBuffer& buffer = buffers_[column_index_ - 1];
  if (!std::exchange(buffer.has_nulls, true)) buffer.validity.fill(UINT64_MAX);
  buffer.validity[row_count_ / 64] &= ~(std::uint64_t{1} << row_count_ % 64);
}

void RecordBatchBuilder::append_cell(const Column& column, std::size_t row) {
  if (column.is_null(row)) return append_null(column.type());
  visit_type(column.type(), [&]<class T> {
    if constexpr (std::is_same_v<T, std::string_view>) {
      append_string(column.type(), column.get_values<T>()[row]);
    } else {
      append_value(column.get_values<T>()[row]);
    }
  });
}

void RecordBatchBuilder::append_batch(const RecordBatch& batch) {
  flush();
  if (batch.get_selected_count() != 0) consumer_(batch);
}

void RecordBatchBuilder::flush() {
  if (row_count_ == 0) return;
  const std::size_t row_count = std::exchange(row_count_, 0);
  columns_.clear();
  for (const ColumnBuffer& buffer : buffers_) {
    columns_.emplace_back(buffer.type, buffer.values, row_count,
                          buffer.has_nulls ? buffer.validity.data() : nullptr);
  }
  consumer_({.schema = &schema_, .columns = columns_, .row_count = row_count});

  string_arena_index_ ^= 1;
  strings_[string_arena_index_].clear();
  max_row_count_ = std::clamp<std::size_t>(max_cell_count / (buffers_.size() + 1), 1,
                                           RecordBatch::max_row_count);
  for (std::size_t index = 0; index < buffers_.size(); ++index) {
    ColumnBuffer& buffer = buffers_[index];
    buffer.storage.reserve(max_row_count_ * max_cell_size);
    buffer.values = buffer.storage.data();
    if (index < column_index_) {
      move_open_cell(buffer, row_count);
    } else {
      buffer.has_nulls = false;
    }
  }
}

/// Moves the cell at `row` to row 0.
void RecordBatchBuilder::move_open_cell(ColumnBuffer& buffer, std::size_t row) {
  visit_type(buffer.type, [&]<class T> {
    T value = load<T>(buffer.values + row * sizeof(T));
    if constexpr (std::is_same_v<T, std::string_view>)
      value = strings_[string_arena_index_].copy(value);
    store(buffer.values, value);
  });
  buffer.has_nulls = buffer.has_nulls && (buffer.validity[row / 64] >> row % 64 & 1) == 0;
  buffer.validity.fill(UINT64_MAX);
  buffer.validity.front() <<= 1;
}

void RecordBatchBuilder::set_column_type(DataType type) {
  flush();
  row_types_ = nullptr;
  if (column_index_ == buffers_.size()) {
    max_row_count_ = 1;
    ColumnBuffer& buffer = buffers_.emplace_back();
    buffer.values = buffer.storage.reserve_for<char>(max_cell_size);
  }
  buffers_[column_index_].type = type;
}

void RecordBatchBuilder::set_column_count(std::size_t column_count) {
  flush();
  row_types_ = nullptr;
  buffers_.resize(column_count);
}

}  // namespace millrace
