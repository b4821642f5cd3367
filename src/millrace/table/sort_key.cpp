#include "millrace/table/sort_key.hpp"

#include "millrace/columnar/cast.hpp"
#include "millrace/table/declared_column.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {

RowKeyEncoder::RowKeyEncoder(const Schema& schema, const std::vector<BoundSortKey>& keys)
    : schema_(schema) {
  for (const BoundSortKey& key : keys) {
    columns_.push_back({key.field, choose_encoding(schema.fields[key.field].type, key.collation),
                        key.is_descending});
  }
}

RowKeyEncoder::Encoding RowKeyEncoder::choose_encoding(DataType type,
                                                       plan::SortKey::Collation collation) {
  using enum plan::SortKey::Collation;
  if (collation == untrimmed_text || type == DataType::nested) return Encoding::untrimmed_text;
  if (type <= DataType::uint64) return Encoding::integer;
  if (type <= DataType::number) return Encoding::number;
  if (is_string_like(type) && collation == numeric) return Encoding::decimal;
  return type == DataType::text || type == DataType::json ? Encoding::text : Encoding::cell;
}

void RowKeyEncoder::load_cells(SelectedRows& rows, KeyColumn& column) const {
  if (column.encoding == Encoding::integer || column.encoding == Encoding::number) {
    column.numbers = rows.get_numbers(column.field);
  } else if (column.encoding == Encoding::cell) {
    column.cells = get_declared_column(rows, column.field, schema_.fields[column.field]);
  } else {
    column.decimal_separator = rows.get_decimal_separator(column.field);
    column.texts = rows.get_texts(column.field);
  }
}

inline void RowKeyEncoder::append_cell(SelectedRows& rows, const KeyColumn& column,
                                       std::size_t index) {
  if (column.encoding == Encoding::integer) return encoder_.append_integer(column.numbers[index]);
  if (column.encoding == Encoding::number) return encoder_.append_number(column.numbers[index]);
  if (column.encoding == Encoding::cell) return encoder_.append_cell(column.cells, index);
  if (column.encoding == Encoding::untrimmed_text) return encoder_.append_text(column.texts[index]);
  const std::string_view cell = trim_whitespace(column.texts[index]);
  if (column.encoding == Encoding::text) return encoder_.append_text(cell);
  if (const auto result = encoder_.append_decimal(cell, column.decimal_separator); !result)
    rows.reject_cell(index, column.field, describe_number_error(result.error()));
}

Texts RowKeyEncoder::encode_keys(SelectedRows& rows) {
  clear();
  for (KeyColumn& column : columns_) load_cells(rows, column);
  // Reversing all keys at once is faster than reversing each cell.
  const bool reverses_keys = !columns_.empty() && columns_.front().is_descending;
  for (std::size_t index = 0, row_count = rows.size(); index < row_count; ++index) {
    for (const KeyColumn& column : columns_) {
      const std::size_t begin = encoder_.get_offset();
      append_cell(rows, column, index);
      if (column.is_descending != reverses_keys) encoder_.reverse_order_from(begin);
    }
    encoder_.end_key();
  }
  return encoder_.finish_keys(reverses_keys);
}

std::string RowKeyEncoder::format_key(std::string_view key) const {
  Buffer bytes;
  bytes.append(key);
  Arena scratch;
  ScalarBuffer scalar;
  std::vector<std::string> cells;
  std::size_t offset = 0;
  for (bool is_reversed = false; const KeyColumn& column : columns_) {
    if (std::exchange(is_reversed, column.is_descending) != column.is_descending)
      reverse_order(bytes, offset);
    SortKeyDecoder decoder(bytes.view().substr(offset), scratch);
    if (column.encoding == Encoding::decimal) {
      cells.push_back(decoder.format_decimal());
    } else if (column.encoding == Encoding::integer) {
      cells.push_back(decoder.format_integer());
    } else if (column.encoding == Encoding::number) {
      cells.push_back(decoder.format_number());
    } else if (column.encoding == Encoding::cell) {
      const Column cell = decoder.read_cell(schema_.fields[column.field].type, scalar);
      cells.emplace_back(cast_to_text(cell, scratch).front());
    } else {
      cells.emplace_back(decoder.read_text());
    }
    offset = static_cast<std::size_t>(decoder.get_position() - bytes.data());
  }
  return join_strings(cells, ", ");
}

}  // namespace millrace::table
