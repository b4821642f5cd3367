// Splits blocks of delimited text into RecordBatches.
#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/input_format.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/io/byte_source.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Extracts the projected columns from one file's lines. It skips empty rows, comments and repeated
/// headers, and passes a malformed row to ScanOptions::reject_line().
class RowParser final : public RowLocator {
 public:
  /// Borrows `source`, `layout` and `options`. `file_name` is the value of `@file`.
  RowParser(const ByteSource& source, std::string file_name, const TableLayout& layout,
            const ScanOptions& options);

  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;

  /// `block` must have been read in the layout's dialect. It is borrowed until parse_batch()
  /// returns null or discard_block() is called.
  void set_block(TextBlock& block);
  void discard_block() { next_line_ = line_count_; }

  /// Returns null if the block has no more rows. The batch is valid until the next call.
  const RecordBatch* parse_batch();

  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const override {
    reject_line(source_, get_line_offset(lines_[row]), reason);
  }

  /// `line` must point into the current block.
  std::uint64_t get_line_offset(std::string_view line) const;

 private:
  /// Adds rows from `line` on while they are non-empty, regularly quoted and of one valid width.
  /// Returns the first line that it did not add.
  std::size_t add_regular_rows(const TextBlock& block, std::size_t line);
  /// As add_regular_rows(), for fields that are separated by whitespace.
  std::size_t add_whitespace_separated_rows(TextBlock& block, std::size_t line);
  /// The slow path, which accepts any line.
  void add_irregular_row(const TextBlock& block, std::size_t line);
  /// Whether the row `text` may be empty, a comment or a header, or starts with a byte-order mark.
  bool needs_inspection(std::string_view text) const;
  bool is_comment(std::string_view text);
  void unquote_cells(std::span<std::string_view> cells, Quotes quotes);
  /// Throws if `fields_`, the fields of `row`, show quoting although the sampled rows had none.
  void reject_late_quoting(std::string_view row) const;
  /// Returns if the error policy skips `line`.
  void reject_text(std::string_view line, std::string_view reason) const;

  const ByteSource& source_;
  std::string file_name_;
  const TableLayout& layout_;
  const ScanOptions& options_;
  Schema projected_schema_;
  /// The index in the file of each projected column.
  std::vector<std::size_t> field_indexes_;
  std::size_t batch_capacity_;
  std::size_t min_width_ = 1;
  std::size_t max_width_ = SIZE_MAX;
  /// Indexed by a row's first byte: whether needs_inspection() can be true.
  std::array<bool, 256> may_need_inspection_{};

  TextBlock* block_ = nullptr;
  std::size_t next_line_ = 0;
  std::size_t line_count_ = 0;
  /// Which vectorized scan applies to the block, if any.
  bool has_field_ends_ = false;
  bool has_words_ = false;
  /// Whether a row of the block that contains a quote must take the slow path.
  bool has_irregular_quotes_ = false;

  std::size_t row_count_ = 0;
  std::array<std::string_view, RecordBatch::max_row_count> lines_;
  std::vector<std::vector<std::string_view>> cells_;
  std::vector<Column> columns_;
  RecordBatch batch_;
  std::vector<std::string_view> fields_;
  Arena scratch_;
};

}  // namespace millrace
