// The InputFormat and the BatchReader that all log formats share.
#pragma once

#include <algorithm>
#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "millrace/formats/text/block_reader.hpp"
#include "millrace/formats/text/text_format.hpp"

namespace millrace {

/// Reads a row from each non-empty line. `Parser` has these members:
///
///   static Schema make_schema(const TableOptions&)
///   Parser(const TableOptions&, std::span<const std::size_t> projected_indexes)
///   void set_block(TextBlock&)
///   std::string_view parse_line(line index, row)     why the line is malformed, or empty
///   Column get_column(index, row count, Arena&)      for the rows that were parsed
template <class Parser>
class LineRowReader final : public BatchReader, private RowLocator {
 public:
  LineRowReader(const InputFile& file, const ByteSource& source, const ScanOptions& options,
                const TableLayout& layout)
      : source_(source),
        options_(options),
        block_reader_(options.block_reader != nullptr ? options.block_reader
                                                      : &local_block_reader_.emplace()),
        schema_(layout.project_schema(options.columns)),
        projection_(layout.get_column_indexes(options.columns)),
        parser_(options.table_options, projection_),
        file_name_(file.name),
        columns_(projection_.size()) {
    if (std::ranges::contains(projection_, TableLayout::file_column_index))
      file_names_.assign(RecordBatch::max_row_count, file_name_);
  }

  void seek(std::uint64_t begin, std::uint64_t end) override {
    block_reader_->open(source_, begin, end);
    next_line_ = line_count_ = 0;
  }

  const RecordBatch* read_batch() override {
    std::size_t row_count = 0;
    while (row_count == 0) {
      if (next_line_ == line_count_ && !read_block()) return nullptr;
      row_count = parse_rows();
    }
    arena_.clear();
    for (std::size_t i = 0; i < columns_.size(); ++i) {
      columns_[i] = projection_[i] == TableLayout::file_column_index
                        ? Column(DataType::string, file_names_.data(), row_count)
                        : parser_.get_column(projection_[i], row_count, arena_);
    }
    batch_ = {&schema_, columns_, row_count, {}, std::span(lines_).first(row_count), this};
    return &batch_;
  }

  std::span<const std::string_view> get_lines() override { return batch_.lines; }
  std::optional<std::uint64_t> get_line_offset(std::size_t row) const override {
    return block_->get_offset(lines_[row]);
  }
  ScanCounters take_counters() override { return std::exchange(counters_, {}); }

 private:
  [[noreturn]] void reject_row(std::size_t row, std::string_view reason) const override {
    reject_line(source_, block_->get_offset(lines_[row]), reason);
  }

  bool read_block() {
    options_.poll();
    block_ = block_reader_->next();
    if (block_ == nullptr) return false;
    next_line_ = 0;
    line_count_ = block_->line_count();
    counters_.line_count += line_count_;
    parser_.set_block(*block_);
    return true;
  }

  std::size_t parse_rows() {
    std::size_t row_count = 0;
    for (; next_line_ < line_count_ && row_count < lines_.size(); ++next_line_) {
      const std::string_view line = block_->line(next_line_);
      if (line.empty()) continue;
      const std::string_view reason = parser_.parse_line(next_line_, row_count);
      if (reason.empty()) [[likely]] {
        lines_[row_count++] = line;
      } else {
        options_.reject_line(source_, block_->line_offset(next_line_), reason);
      }
    }
    return row_count;
  }

  const ByteSource& source_;
  const ScanOptions& options_;
  std::optional<BlockReader> local_block_reader_;
  BlockReader* block_reader_;
  Schema schema_;
  std::vector<std::size_t> projection_;
  Parser parser_;
  std::string file_name_;
  /// The cells of `@file`.
  std::vector<std::string_view> file_names_;
  ScanCounters counters_;

  TextBlock* block_ = nullptr;
  std::size_t next_line_ = 0;
  std::size_t line_count_ = 0;
  std::array<std::string_view, RecordBatch::max_row_count> lines_;
  std::vector<Column> columns_;
  RecordBatch batch_;
  Arena arena_;
};

/// A format that only an option selects. `Parser::format_name` is its name in messages.
template <class Parser>
class LineFormat final : public TextFormat {
 public:
  std::string_view get_name() const override { return Parser::format_name; }
  bool matches_file(std::string_view /*path*/) const override { return false; }

  TableSample inspect_file(const InputFile& file, const ByteSource& /*source*/,
                           const TableOptions& options) const override {
    return {.file = std::string(file.path), .schema = Parser::make_schema(options)};
  }

  std::unique_ptr<BatchReader> open_reader(const InputFile& file, const ByteSource& source,
                                           const ScanOptions& options) const override {
    const TableSample sample = inspect_file(file, source, options.table_options);
    return std::make_unique<LineRowReader<Parser>>(
        file, source, options, sample.infer_layout(options.columns, options.table_options));
  }
};

}  // namespace millrace
