#include "millrace/columnar/batch_codec.hpp"

#include <algorithm>
#include <numeric>

#include "millrace/columnar/cell_codec.hpp"
#include "millrace/columnar/column_buffer.hpp"

namespace millrace {
namespace {

/// The number of bytes that cell_codec::write_value() may store past the end of a cell.
constexpr std::size_t max_overwritten_size = 16;
/// Bounds the memory of a decoded batch of a wide table.
constexpr std::size_t max_decoded_cell_count = 64 * RecordBatch::max_row_count;

/// Writes the cell of each row at that row's cursor, and advances the cursor.
template <class T>
void encode_column(const Column column, std::span<char*> cursors) {
  const T* const values = column.get_values<T>().data();
  for (std::size_t row = 0; row < cursors.size(); ++row) {
    cursors[row] = column.is_null(row)
                       ? cell_codec::write_null(cursors[row], column.type())
                       : cell_codec::write_value(cursors[row], column.type(), values[row]);
  }
}

/// Consumes the cell at each of `cursors`, up to the first that is neither null nor of `type`.
template <class T>
Column decode_leading_cells(DataType type, std::span<const char*> cursors, Arena& arena) {
  const std::span values = allocate_array<T>(arena, cursors.size());
  std::span<std::uint64_t> validity;
  std::size_t row = 0;
  for (; row < cursors.size(); ++row) {
    const char* input = cursors[row];
    if (cell_codec::is_null(*input)) {
      if (validity.empty()) {
        validity = allocate_array<std::uint64_t>(arena, cursors.size() / 64 + 1);
        std::ranges::fill(validity, UINT64_MAX);
      }
      validity[row / 64] &= ~(std::uint64_t{1} << row % 64);
      values[row] = T{};
      ++input;
    } else if (cell_codec::get_type(*input) == type) [[likely]] {
      values[row] = cell_codec::read_value<T>(input);
    } else {
      break;
    }
    cursors[row] = input;
  }
  return {type, values.data(), row, validity.data()};
}

}  // namespace

std::span<const std::string_view> BatchEncoder::encode_rows(std::span<const Column> columns,
                                                            std::size_t row_count) {
  // Each row gets a slot of its maximum size, so that the rows can grow independently.
  std::array<std::size_t, RecordBatch::max_row_count> variable_sizes{};
  std::size_t fixed_size = max_overwritten_size;
  for (const Column& column : columns) {
    fixed_size += visit_type(column.type(), []<class T> { return cell_codec::max_size<T>; });
    if (!is_variable_size(column.type())) continue;
    const std::span cells = column.get_values<std::string_view>();
    for (std::size_t row = 0; row < row_count; ++row) variable_sizes[row] += cells[row].size();
  }
  clear();
  char* slot = bytes_.prepare_append(
      std::reduce(variable_sizes.begin(), variable_sizes.end(), fixed_size * row_count));
  std::array<char*, RecordBatch::max_row_count> cursors{};
  for (std::size_t row = 0; row < row_count; ++row) {
    rows_[row] = {slot, 0};
    cursors[row] = std::exchange(slot, slot + fixed_size + variable_sizes[row]);
  }
  bytes_.commit_append(slot);

  for (const Column& column : columns) {
    visit_type(column.type(),
               [&]<class T> { encode_column<T>(column, std::span(cursors).first(row_count)); });
  }
  for (std::size_t row = 0; row < row_count; ++row) rows_[row] = {rows_[row].data(), cursors[row]};
  return {rows_.data(), row_count};
}

BatchDecoder::BatchDecoder(const Schema& schema) : schema_(schema), columns_(schema.fields.size()) {
  for (const Field& field : schema.fields)
    null_row_.commit_append(cell_codec::write_null(null_row_.prepare_append(1), field.type));
}

RecordBatch BatchDecoder::decode_rows(std::span<const std::string_view> rows) {
  arena_.clear();
  const std::size_t max_row_count = std::clamp(
      max_decoded_cell_count / std::max(columns_.size(), 1UZ), 1UZ, RecordBatch::max_row_count);
  std::span cursors = allocate_array<const char*>(arena_, std::min(rows.size(), max_row_count));
  for (std::size_t row = 0; row < cursors.size(); ++row)
    cursors[row] = rows[row].empty() ? null_row_.data() : rows[row].data();

  for (Column& column : columns_) {
    const auto first_valid =
        std::ranges::find_if(cursors, [](const char* cell) { return !cell_codec::is_null(*cell); });
    DataType type = cursors.empty() ? DataType::text : cell_codec::get_type(*cursors.front());
    if (first_valid != cursors.end()) type = cell_codec::get_type(**first_valid);
    column =
        visit_type(type, [&]<class T> { return decode_leading_cells<T>(type, cursors, arena_); });
    cursors = cursors.first(column.size());
  }
  for (Column& column : columns_) {
    column = {column.type(), column.get_values<char>().data(), cursors.size(),
              column.get_validity()};
  }
  return {.schema = &schema_, .columns = columns_, .row_count = cursors.size()};
}

}  // namespace millrace
