// Serializes table rows for the shuffle and for broadcast tables, preserving each cell's type.
// An encoded row is the concatenation of its cells, in the encoding of cell_codec.hpp.
#pragma once

#include <span>
#include <string_view>

#include "millrace/columnar/cell_codec.hpp"
#include "millrace/columnar/column_buffer.hpp"
#include "millrace/columnar/record_batch.hpp"
#include "millrace/columnar/record_batch_builder.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

namespace detail {

void encode_typed_cell(const Column& column, std::size_t row, Buffer& output);
Column decode_typed_cell(const char*& input, ScalarBuffer& buffer);

}  // namespace detail

/// Appends the cell at `row` of `column` to `output`.
inline void encode_cell(const Column& column, std::size_t row, Buffer& output) {
  if (column.type() != DataType::text || column.is_null(row))
    return detail::encode_typed_cell(column, row, output);
  const std::string_view text = column.get_values<std::string_view>()[row];
  char* const cell = output.prepare_append(1 + max_varint_size + text.size());
  output.commit_append(cell_codec::write_value(cell, DataType::text, text));
}

/// Appends all cells at `row` of `batch` to `output`.
void encode_row(const RecordBatch& batch, std::size_t row, Buffer& output);

/// Returns the cell at `input`, which must be padded, as a Column of one row in `buffer`, and
/// advances `input`. String data is not copied.
inline Column decode_cell(const char*& input, ScalarBuffer& buffer) {
  if (*input != static_cast<char>(DataType::text)) return detail::decode_typed_cell(input, buffer);
  return buffer.set_value(DataType::text, cell_codec::read_value<std::string_view>(input));
}

/// Appends the cells in `bytes`, which must be padded, to the open row of `builder`.
void decode_cells(std::string_view bytes, RecordBatchBuilder& builder);

}  // namespace millrace
