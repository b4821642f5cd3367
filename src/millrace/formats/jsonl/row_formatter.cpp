#include "millrace/formats/jsonl/row_formatter.hpp"

#include <algorithm>
#include <ranges>

#include "millrace/columnar/json_text.hpp"
#include "millrace/util/read_number.hpp"

namespace millrace::jsonl {
namespace {

/// Valid JSON does not contain this byte.
constexpr char deferred_cell_tag = '\1';

bool is_untyped_field(const Field& field) {
  return field.type == DataType::text && !field.has_only_nulls;
}

/// Whether `text`, which must be padded, is a JSON number that a reader does not turn into another
/// integer, an infinity or NaN.
bool is_lossless_number(std::string_view text) {
  const ValueKind kind = classify_literal(text);
  if (kind != ValueKind::floating_point) return is_number_kind(kind) && text != "-0";
  return !read_number(text).is_null();
}

/// Replaces the line breaks and tabs between the tokens of formatted JSON.
void replace_control_bytes(std::span<char> json) {
  for (char& byte : json) byte = static_cast<unsigned char>(byte) < ' ' ? ' ' : byte;
}

}  // namespace

bool may_defer_cells(const RowDescription& rows) {
  const std::vector<Field>& fields = rows.hints.schema.fields;
  if (!fields.empty()) return std::ranges::any_of(fields, is_untyped_field);
  return rows.hints.has_cells || (rows.source_layout && !rows.source_layout->has_explicit_schema);
}

void resolve_deferred_cells(std::string_view rows, const StringColumns& string_columns,
                            Buffer& output) {
  while (true) {
    const std::size_t plain_size = find_byte(rows, deferred_cell_tag);
    output.append(rows.substr(0, plain_size));
    if (plain_size == rows.size()) return;
    const char* next = rows.data() + plain_size + 1;
    const bool is_string = string_columns.contains(get_varint(next));
    const std::size_t size = get_varint(next);
    char* end = output.prepare_append(size + 2);
    if (is_string) {
      *end = '"';
      end = copy_to_padded(end + 1, {next, size});
      *end++ = '"';
    } else {
      end = std::replace_copy(next, next + size, end, ',', '.');
    }
    output.commit_append(end);
    rows = {next + size, rows.data() + rows.size()};
  }
}

void RowFormatter::append_rows(const RecordBatch& batch, Buffer& output) {
  const std::span<const Column> cells = batch.columns;
  if (columns_.size() < cells.size()) add_columns(cells.size());
  for (std::size_t index = 0; index < cells.size(); ++index)
    columns_[index].decimal_separator =
        get_decimal_separator(context_, batch, index) == DecimalSeparator::comma ? ',' : '.';
  const bool may_have_complete_rows = cells.size() == 1 && !columns_.front().has_name;
  batch.for_each_row([&](std::size_t row) {
    if (may_have_complete_rows && is_complete_row(cells.front(), row)) {
      output.append(cells.front().get_values<std::string_view>()[row]);
    } else {
      output.push_back('{');
      for (std::size_t index = 0; index < cells.size(); ++index) {
        output.append(columns_[index].prefix);
        append_cell(cells[index], row, index, output);
      }
      output.push_back('}');
    }
    output.push_back('\n');
  });
}

StringColumns RowFormatter::get_string_columns() const {
  StringColumns indexes;
  for (std::size_t index = 0; index < columns_.size(); ++index)
    if (columns_[index].has_strings) indexes.insert(index);
  return indexes;
}

void RowFormatter::add_columns(std::size_t column_count) {
  std::vector<std::string> names = get_column_names(context_);
  names.resize(column_count);
  const bool defers_cells = may_defer_cells(context_.rows);
  const std::vector<Field>& fields = context_.rows.hints.schema.fields;
  Buffer prefix;
  for (std::size_t index = columns_.size(); index < column_count; ++index, prefix.clear()) {
    if (index != 0) prefix.push_back(',');
    append_json_string(make_unique_name(names[index], index, used_names_), prefix);
    prefix.push_back(':');
    columns_.push_back({.prefix = std::string(prefix.view()),
                        .has_name = !names[index].empty(),
                        .is_untyped = defers_cells &&
                                      (index >= fields.size() || is_untyped_field(fields[index]))});
  }
}

bool RowFormatter::is_complete_row(const Column& column, std::size_t row) {
  if (!is_string_like(column.type())) return false;
  const std::string_view text = column.get_values<std::string_view>()[row];
  const auto* const first = std::ranges::find_if_not(text, is_json_whitespace);
  if (first == text.end() || *first != '{') return false;
  // RowWriter passes a line of JSON Lines input as `json`, and the reader has validated it.
  return column.type() == DataType::json ||
         (!text.contains('\n') && !text.contains('\r') && tokenizer_.is_valid_value(text));
}

void RowFormatter::append_cell(const Column& column, std::size_t row, std::size_t index,
                               Buffer& output) {
  const DataType type = column.type();
  if (!is_variable_size(type) || column.is_null(row)) return append_json_value(column, row, output);
  const std::string_view text = column.get_values<std::string_view>()[row];
  if (type == DataType::text && columns_[index].is_untyped)
    return append_text_cell(text, index, output);
  // Parquet does not guarantee that a column with the JSON annotation holds JSON.
  if (type >= DataType::string || (type == DataType::json && !tokenizer_.is_valid_value(text)))
    return append_json_string(text, output);
  const std::size_t begin = output.size();
  append_json_value(column, row, output);
  replace_control_bytes({output.data() + begin, output.size() - begin});
}

void RowFormatter::append_text_cell(std::string_view text, std::size_t index, Buffer& output) {
  if (text.empty()) return output.append("null");
  OutputColumn& column = columns_[index];
  if (!column.has_strings) {
    char* const tag = output.prepare_append(1 + 2 * max_varint_size + text.size());
    *tag = deferred_cell_tag;
    char* const begin = put_varint(put_varint(tag + 1, index), text.size());
    const std::span copy(begin, copy_to_padded(begin, text));
    const bool has_comma_separator = column.decimal_separator == ',';
    if (has_comma_separator) std::ranges::replace(copy, ',', '.');
    if (is_lossless_number({begin, text.size()}) && !(has_comma_separator && text.contains('.')))
      return output.commit_append(copy_to_padded(begin, text));
    column.has_strings = true;
  }
  append_json_string(text, output);
}

}  // namespace millrace::jsonl
