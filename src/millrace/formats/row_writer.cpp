#include "millrace/formats/row_writer.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <string>

#include "millrace/columnar/cast.hpp"
#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/table_layout.hpp"
#include "millrace/util/error.hpp"

namespace millrace {

RowWriter::RowWriter(char separator, Flush flush, bool quotes_leading_quotes)
    : separator_(separator),
      separators_(Bytes16{} + static_cast<unsigned char>(separator)),
      quotes_leading_quotes_(quotes_leading_quotes),
      quotes_empty_rows_(separator == ','),
      flush_(std::move(flush)) {}

RowWriter::RowWriter(RecordBatchBuilder& builder, const ColumnHints& hints)
    : RowWriter('\t', nullptr) {
  builder_ = &builder;
  if (hints.has_cells) string_type_ = DataType::text;
  if (hints.last_takes_rest) tail_column_index_ = std::max<std::size_t>(hints.names.size(), 1) - 1;
}

void RowWriter::write_batch(const RecordBatch& batch) {
  if (builder_ != nullptr && tail_column_index_ == no_column && !builder_->has_open_row())
    return builder_->append_batch(batch);
  if (builder_ == nullptr) return write_text_batch(batch);
  batch.for_each_row([&](std::size_t row) {
    for (const Column& column : batch.columns) write_cell(column, row);
    end_row();
  });
}

void RowWriter::write_text_batch(const RecordBatch& batch) {
  scratch_.clear();
  const std::span columns = allocate_array<const std::string_view*>(scratch_, batch.columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = batch.columns[i];
    columns[i] =
        cast_to_text(batch.selection ? gather_cells(column, *batch.selection, scratch_) : column,
                     scratch_)
            .data();
  }
  // operator() reserves space and checks for special characters once per row, not per field.
  for (std::size_t row = 0, row_count = batch.get_selected_count(); row < row_count; ++row)
    (*this)(columns |
            std::views::transform([row](const std::string_view* cells) { return cells[row]; }));
}

void RowWriter::write_typed_cell(const Column& column, std::size_t row) {
  if (builder_ != nullptr && !is_in_tail()) return builder_->append_cell(column, row);
  if (column.is_null(row)) return field(std::string_view(""));
  visit_type(column.type(), [&]<class T> {
    const T& value = column.get_values<T>()[row];
    if constexpr (std::is_same_v<T, bool>) {
      field(std::string_view(value ? "TRUE" : "FALSE"));
    } else if constexpr (std::is_floating_point_v<T>) {
      field(Number(value));
    } else if constexpr (std::is_integral_v<T> || std::is_same_v<T, Number>) {
      field(value);
    } else {
      cell_text_.clear_and_shrink();
      append_canonical_text(column, row, cell_text_);
      field(cell_text_.view());
    }
  });
}

void RowWriter::set_source_layout(const TableLayout& layout) {
  // Quoting is optional in TSV, but a CSV field that contains a quote must be quoted.
  const Dialect output_dialect{separator_, layout.dialect.quoted || separator_ != '\t'};
  if (builder_ != nullptr || layout.dialect != output_dialect) source_layout_ = &layout;
}

void RowWriter::flush() {
  if (builder_ != nullptr) return builder_->flush();
  if (buffer_.size() != 0) flush_size_ = flush_(buffer_.view(), true);
  buffer_.clear();
}

unsigned RowWriter::copy_long_text(char* destination, std::string_view text, Bytes16 separators) {
  if (text.size() < 16) {
    text.copy(destination, text.size());
    return find_special_chars(load<Bytes16>(destination), separators) & ((1U << text.size()) - 1);
  }
  unsigned special_char_mask = 0;
  const auto copy_vector = [&](std::size_t offset) {
    const auto bytes = load<Bytes16>(text.data() + offset);
    store(destination + offset, bytes);
    special_char_mask |= find_special_chars(bytes, separators);
  };
  for (std::size_t offset = 0; offset + 16 < text.size(); offset += 16) copy_vector(offset);
  copy_vector(text.size() - 16);
  return special_char_mask;
}

void RowWriter::append_string(DataType type, std::string_view text) {
  if (!is_in_tail()) [[likely]]
    return builder_->append_string(type, text);
  (tail_cell_ += '\t') += text;
}

void RowWriter::append_to_tail(const Number& number) {
  std::array<char, Number::max_text_size> text{};
  append_string(DataType::string, {text.data(), number.print(text.data())});
}

void RowWriter::append_line_cells(std::string_view text) {
  if (source_layout_ != nullptr && source_layout_->format == "jsonl") {
    append_string(DataType::json, text);
  } else if (source_layout_ != nullptr && split_source_row(text)) {
    for (const std::string_view cell : source_fields_) append_string(DataType::text, cell);
  } else {
    append_string(DataType::string, text);
  }
  end_typed_row();
}

void RowWriter::end_typed_row() {
  if (!tail_cell_.empty()) [[unlikely]] {
    builder_->append_string(DataType::string, std::string_view(tail_cell_).substr(1));
    tail_cell_.clear();
  }
  builder_->end_row();
}

void RowWriter::flush_open_row() {
  // has_single_empty_field() inspects the last two bytes, so they remain in the buffer.
  const std::size_t flushed_size = buffer_.size() - 2;
  const std::string retained(buffer_.view().substr(flushed_size));
  flush_(buffer_.view().substr(0, flushed_size), false);
  buffer_.clear();
  buffer_.append(retained);
}

void RowWriter::quote_empty_field() {
  text_properties_.has_quoted_fields = true;
  buffer_.truncate(buffer_.size() - 1);
  append_quoted(buffer_, "");
  buffer_.push_back(separator_);
}

void RowWriter::quote_if_needed(std::size_t field_begin) {
  const std::string_view text =
      buffer_.view().substr(field_begin, buffer_.size() - field_begin - 1);
  if (!needs_quotes(text, {separator_, separator_ != '\t'})) {
    if (!text.substr(std::min(text.find_first_not_of(' '), text.size())).starts_with('"')) return;
    text_properties_.has_literal_quotes |= !quotes_leading_quotes_;
    if (!quotes_leading_quotes_) return;
  }
  text_properties_.has_quoted_fields = true;
  const std::string unquoted(text);
  buffer_.truncate(field_begin);
  append_quoted(buffer_, unquoted);
  buffer_.push_back(separator_);
}

/// Sets `source_fields_`. Returns false if the quoting of `row` is invalid.
bool RowWriter::split_source_row(std::string_view row) {
  scratch_.clear();
  if (source_layout_->has_quoted_empty_rows && row == R"("")") row.remove_suffix(row.size());
  return split_fields(row, source_layout_->dialect, source_fields_, scratch_);
}

void RowWriter::convert_row(std::string_view row) {
  // The header line may have a comment prefix, or lack the field above the row names.
  if (!row.empty() && row == source_layout_->header_line) return (*this)(source_layout_->header);
  if (row.empty() || builder_ != nullptr) return line(row);
  if (!split_source_row(row)) {
    throw Error(std::format(
        "cannot convert the row '{:.60}' to the output dialect: its quoting is invalid", row));
  }
  (*this)(source_fields_);
}

}  // namespace millrace
