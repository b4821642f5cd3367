#include "millrace/formats/csv/row_parser.hpp"

#include <algorithm>
#include <format>

#include "millrace/formats/csv/fields.hpp"
#include "millrace/formats/row_batch.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/limits.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// May also be true of a non-empty field that starts with whitespace or a quote.
bool starts_with_empty_field(std::string_view row, const Dialect& dialect) {
  if (dialect.quoted && row.starts_with('"')) row.remove_prefix(1);
  return row.empty() || row.front() == dialect.separator || row.front() == '"' ||
         get_leading_whitespace_size(row) != 0;
}

}  // namespace

RowParser::RowParser(const ByteSource& source, std::string file_name, const TableLayout& layout,
                     const ScanOptions& options)
    : source_(source),
      file_name_(std::move(file_name)),
      layout_(layout),
      options_(options),
      projected_schema_(layout.project_schema(options.columns)),
      batch_capacity_(RowBatch::get_capacity(options.columns.size())),
      columns_(options.columns.size()) {
  check_projected_column_count(options.columns.size(), source.name);
  batch_.schema = &projected_schema_;
  batch_.columns = columns_;
  batch_.locator = this;
  for (const std::string& column : options.columns) {
    const std::size_t field_index = field_indexes_.emplace_back(layout_.get_column_index(column));
    // The cells of `@file` keep this initial value.
    cells_.emplace_back(batch_capacity_, file_name_);
    if (field_index != TableLayout::file_column_index)
      min_width_ = std::max(min_width_, field_index + 1);
  }
  if (!layout_.header.empty())
    max_width_ = layout_.width + (layout_.has_trailing_separator ? 1 : 0);
  max_width_ = std::min(max_width_, options.table_options.width.value_or(SIZE_MAX));
  for (const char first_byte : std::string_view(" \t\f\r\n\xC2\xE3\xEF#"))
    may_need_inspection_[static_cast<unsigned char>(first_byte)] = true;
  may_need_inspection_[static_cast<unsigned char>(layout_.dialect.separator)] = true;
  may_need_inspection_['"'] = layout_.dialect.quoted;
  if (layout_.skips_repeated_header) {
    may_need_inspection_[static_cast<unsigned char>(
        *trim_leading_whitespace(layout_.header_line).data())] = true;
    may_need_inspection_[static_cast<unsigned char>(layout_.header_line.front())] = true;
  }
}

inline bool RowParser::needs_inspection(std::string_view text) const {
  return starts_with_empty_field(text, layout_.dialect) || text.starts_with('#') ||
         text.starts_with(byte_order_mark) || text == layout_.header_line;
}

bool RowParser::is_comment(std::string_view text) {
  const CommentRule rule = layout_.comment_rule;
  if (rule == CommentRule::none || !text.starts_with('#')) return false;
  const bool lacks_separator = layout_.width > 1 &&
                               split_fields(text, layout_.dialect, fields_, scratch_) &&
                               fields_.size() == 1;
  const bool is_skipped = rule == CommentRule::all ? has_comment_syntax(text) || lacks_separator
                                                   : has_comment_syntax(text) && lacks_separator;
  if (is_skipped && std::ranges::any_of(text, is_line_end))
    reject_line(source_, get_line_offset(text),
                "a comment has a quote that is not closed on its line");
  return is_skipped;
}

void RowParser::set_block(TextBlock& block) {
  block_ = &block;
  // The field positions of a very long row could exceed the memory budget, so it takes the slow
  // path.
  const bool can_scan = !layout_.dialect.is_spaced && !layout_.dialect.has_multibyte_separator() &&
                        block.text().size() <= 4_MiB;
  has_field_ends_ = can_scan && layout_.dialect.separator != Dialect::whitespace;
  has_words_ = can_scan && !has_field_ends_ && !has_non_ascii_whitespace(block.text());
  if (has_field_ends_) block.scan_fields(layout_.dialect.separator);
  has_irregular_quotes_ = layout_.is_quoting_unknown || layout_.has_quoted_empty_rows
                              ? block.text().find('"') != std::string_view::npos
                              : block.quotes() == Quotes::irregular;
  line_count_ = block.line_count();
  next_line_ = 0;
  while (next_line_ < line_count_ && block.line_offset(next_line_) < layout_.data_offset)
    ++next_line_;
}

const RecordBatch* RowParser::parse_batch() {
  row_count_ = 0;
  scratch_.clear();
  const auto can_add_row = [&] { return next_line_ < line_count_ && row_count_ < batch_capacity_; };
  while (can_add_row()) {
    if (has_field_ends_) next_line_ = add_regular_rows(*block_, next_line_);
    if (has_words_) next_line_ = add_whitespace_separated_rows(*block_, next_line_);
    if (can_add_row()) add_irregular_row(*block_, next_line_++);
  }
  if (row_count_ == 0) return nullptr;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const bool is_file_column = field_indexes_[i] == TableLayout::file_column_index;
    columns_[i] = {is_file_column ? DataType::string : DataType::text, cells_[i].data(),
                   row_count_};
  }
  batch_.row_count = row_count_;
  batch_.lines = std::span(lines_).first(row_count_);
  return &batch_;
}

std::size_t RowParser::add_regular_rows(const TextBlock& block, std::size_t line) {
  const std::size_t first_line = line;
  const std::size_t first_row = row_count_;
  const std::size_t last_line = std::min(block.line_count(), line + batch_capacity_ - first_row);
  std::string_view* const lines = &lines_[first_row];
  const std::size_t width = block.field_ends(line).size();
  if (width < min_width_ || width > std::min(max_width_, max_columns)) return line;
  for (; line < last_line && block.field_ends(line).size() == width; ++line) {
    const std::string_view text = block.line(line);
    if (may_need_inspection_[static_cast<unsigned char>(*text.data())] && needs_inspection(text))
      break;
    if (has_irregular_quotes_ && text.find('"') != std::string_view::npos) break;
    lines[line - first_line] = text;
  }

  const std::size_t added_count = line - first_line;
  const char* const text = block.text().data();
  for (std::size_t i = 0; i < field_indexes_.size(); ++i) {
    const std::size_t field_index = field_indexes_[i];
    if (field_index == TableLayout::file_column_index) continue;
    std::string_view* const cells = &cells_[i][first_row];
    const std::uint32_t* const ends = &block.field_ends(first_line)[field_index];
    for (std::size_t row = 0; row < added_count; ++row) {
      const std::uint32_t* const end = ends + row * width;
      cells[row] = {field_index == 0 ? lines[row].data() : text + end[-1] + 1, text + *end};
    }
    if (block.quotes() != Quotes::none) unquote_cells({cells, added_count}, block.quotes());
  }
  row_count_ += added_count;
  return line;
}

std::size_t RowParser::add_whitespace_separated_rows(TextBlock& block, std::size_t line) {
  const std::size_t first_row = row_count_;
  std::size_t row = first_row;
  for (; line < block.line_count() && row < batch_capacity_; ++line, ++row) {
    const Words words = block.words(line);
    const std::string_view text = block.line(line);
    if (words.size() < min_width_ || words.size() > std::min(max_width_, max_columns) ||
        (may_need_inspection_[static_cast<unsigned char>(words[0].front())] &&
         (needs_inspection(words[0]) || text == layout_.header_line)) ||
        (has_irregular_quotes_ && text.find('"') != std::string_view::npos))
      break;
    lines_[row] = text;
    for (std::size_t i = 0; i < field_indexes_.size(); ++i)
      if (field_indexes_[i] != TableLayout::file_column_index)
        cells_[i][row] = words[field_indexes_[i]];
  }
  for (std::size_t i = 0; block.quotes() != Quotes::none && i < field_indexes_.size(); ++i) {
    if (field_indexes_[i] != TableLayout::file_column_index)
      unquote_cells(std::span(cells_[i]).subspan(first_row, row - first_row), block.quotes());
  }
  row_count_ = row;
  return line;
}

void RowParser::unquote_cells(std::span<std::string_view> cells, Quotes quotes) {
  for (std::string_view& cell : cells) {
    // An empty cell is followed by a separator or a line terminator.
    const std::size_t quote_size = *cell.data() == '"' ? 1 : 0;
    cell = {cell.data() + quote_size, cell.size() - 2 * quote_size};
  }
  if (quotes != Quotes::doubled) return;
  for (std::string_view& cell : cells) cell = undouble_quotes(cell, scratch_);
}

void RowParser::reject_late_quoting(std::string_view row) const {
  const auto is_quoting_evidence = [&](std::string_view field) {
    if (!field.starts_with('"') && !field.ends_with('"')) return false;
    return fields_.size() != layout_.width || has_doubled_quotes_within_quotes(field);
  };
  if (std::ranges::any_of(fields_, is_quoting_evidence)) {
    reject_line(source_, get_line_offset(row),
                "this row appears to have a quoted field, but the sampled rows have none; "
                "pass --quotes or --no-quotes");
  }
}

void RowParser::add_irregular_row(const TextBlock& block, std::size_t line) {
  std::string_view text = block.line(line);
  const bool has_byte_order_mark = text.starts_with(byte_order_mark);
  if (has_byte_order_mark) text.remove_prefix(byte_order_mark.size());
  if ((layout_.skips_repeated_header || has_byte_order_mark) && text == layout_.header_line) return;
  if (is_comment(text)) return;
  if (!split_fields(text, layout_.dialect, fields_, scratch_)) {
    return reject_text(text,
                       fields_.size() == max_columns
                           ? std::format("more fields than the limit of {}", max_columns)
                           : "text follows a field's closing quote; if quotes are literal, "
                             "pass --no-quotes, and if \\\" is a quote, pass --backslash-escapes");
  }
  if (layout_.is_quoting_unknown) reject_late_quoting(text);
  // Writers quote the empty cell of a one-column table, to distinguish it from an empty line.
  const bool is_quoted_empty_row =
      text == R"("")" &&
      (layout_.has_quoted_empty_rows || (layout_.width <= 1 && layout_.dialect.quoted));
  if (is_quoted_empty_row) fields_.front().remove_suffix(fields_.front().size());
  std::size_t used_field_count = fields_.size();
  while (used_field_count > 0 && trim_whitespace(fields_[used_field_count - 1]).empty())
    --used_field_count;
  if (used_field_count == 0 && !is_quoted_empty_row) return;
  if (used_field_count > max_width_)
    return reject_text(
        text, std::format("{} fields, but the table has {} columns", used_field_count, max_width_));

  for (std::size_t i = 0; i < field_indexes_.size(); ++i) {
    if (field_indexes_[i] == TableLayout::file_column_index) continue;
    if (field_indexes_[i] >= fields_.size()) {
      return reject_text(
          text,
          std::format("no column '{}' in a row of {} field(s), with separator {}",
                      options_.columns[i], fields_.size(), describe_separator(layout_.dialect)));
    }
    cells_[i][row_count_] = fields_[field_indexes_[i]];
  }
  lines_[row_count_++] = text;
}

std::uint64_t RowParser::get_line_offset(std::string_view line) const {
  const bool follows_mark =
      std::string_view(block_->text().data(), line.data()).ends_with(byte_order_mark);
  return block_->get_offset(line) - (follows_mark ? byte_order_mark.size() : 0);
}

void RowParser::reject_text(std::string_view line, std::string_view reason) const {
  options_.reject_line(source_, get_line_offset(line), reason);
}

}  // namespace millrace
