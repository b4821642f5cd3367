#include "millrace/formats/csv/csv_format.hpp"

#include <algorithm>
#include <format>

#include "millrace/formats/csv/line_converter.hpp"
#include "millrace/formats/csv/row_parser.hpp"
#include "millrace/formats/csv/row_start.hpp"
#include "millrace/formats/text/block_reader.hpp"
#include "millrace/formats/text/text_format.hpp"

namespace millrace {
namespace {

/// A later part of an output directory is described by the first part, which has the header.
TableSample sample_csv_file(const InputFile& file, const ByteSource& source) {
  TableSample sample;
  if (!file.first_part.empty())
    sample = TableSample::from_text(make_file_source(std::string(file.first_part)));
  if (sample.rows.empty()) sample = TableSample::from_text(source);
  if (!file.is_stream) sample.metadata = read_part_metadata(file.path);
  return sample;
}

TableLayout infer_reader_layout(const InputFile& file, const ByteSource& source,
                                const ScanOptions& options) {
  const TableLayout* first_layout = options.first_layout;
  if (first_layout != nullptr && first_layout->width == 0) first_layout = nullptr;
  const auto infer_from = [&](const TableSample& sample) {
    return sample.infer_file_layout(options.columns, options.table_options, first_layout);
  };
  TableLayout layout = options.sample != nullptr ? infer_from(*options.sample)
                                                 : infer_from(sample_csv_file(file, source));
  if (first_layout != nullptr) check_layouts_agree(*first_layout, layout, options.columns);
  if (!file.first_part.empty()) {
    const auto rows = TableSample::from_text(source).rows;
    const bool repeats_header = !rows.empty() && rows.front().text == layout.header_line;
    layout.data_offset = repeats_header ? rows.front().offset + 1 : 0;
    layout.preamble_end = 0;
  }
  return layout;
}

class CsvReader final : public BatchReader {
 public:
  CsvReader(const InputFile& file, const ByteSource& source, const ScanOptions& options)
      : source_(source),
        options_(options),
        layout_(infer_reader_layout(file, source, options)),
        parser_(source, std::string(file.name), layout_, options),
        block_reader_(options.block_reader != nullptr ? options.block_reader
                                                      : &local_block_reader_.emplace()),
        needs_conversion_(options.first_layout != nullptr &&
                          LineConverter::is_needed(layout_, *options.first_layout)) {}

  void seek(std::uint64_t begin, std::uint64_t end) override {
    if (std::exchange(previous_begin_, begin) > begin) known_row_start_ = 0;
    parser_.discard_block();
    // The preamble is never parsed, since its quotes need not be balanced. A split that begins at 0
    // is opened there, because its file may be compressed.
    if (begin != 0) begin = std::max(begin, layout_.preamble_end);
    if (layout_.dialect.quoted && begin != 0) {
      begin =
          find_row_start(source_, layout_.dialect, std::max(known_row_start_, layout_.preamble_end),
                         begin, options_.poll);
    }
    is_at_end_ = begin >= end;
    if (is_at_end_) return;
    block_reader_->open(source_, begin, end, layout_.dialect);
    block_reader_->set_truncation_handler([this](std::uint64_t offset) {
      ++counters_.line_count;
      options_.reject_line(source_, offset, "a quoted field is not closed");
    });
    block_reader_->skip_to(layout_.preamble_end);
  }

  const RecordBatch* read_batch() override {
    converted_lines_.clear();
    while (!is_at_end_) {
      if (batch_ = parser_.parse_batch(); batch_ != nullptr) return batch_;
      read_block();
    }
    return nullptr;
  }

  std::span<const std::string_view> get_lines() override {
    if (!needs_conversion_) return batch_->lines;
    if (converted_lines_.empty()) convert_lines();
    return converted_lines_;
  }

  std::optional<std::uint64_t> get_line_offset(std::size_t row) const override {
    return parser_.get_line_offset(batch_->lines[row]);
  }

  ScanCounters take_counters() override { return std::exchange(counters_, {}); }

 private:
  void read_block() {
    options_.poll();
    TextBlock* const block = block_reader_->next();
    is_at_end_ = block == nullptr;
    if (is_at_end_) {
      known_row_start_ = block_reader_->position();
      return;
    }
    counters_.line_count += block->line_count();
    parser_.set_block(*block);
  }

  void convert_lines() {
    if (!converter_) converter_.emplace(layout_, *options_.first_layout);
    converted_arena_.clear();
    for (std::size_t row = 0; row < batch_->row_count; ++row) {
      const auto line = converter_->convert_line(batch_->lines[row], converted_arena_);
      if (!line) {
        parser_.reject_row(row,
                           std::format("a field needs quotes, but the dialect of {} has no quoting",
                                       options_.first_layout->file));
      }
      converted_lines_.push_back(*line);
    }
  }

  const ByteSource& source_;
  const ScanOptions& options_;
  TableLayout layout_;
  RowParser parser_;
  std::optional<BlockReader> local_block_reader_;
  BlockReader* block_reader_;
  const RecordBatch* batch_ = nullptr;
  bool is_at_end_ = true;
  /// The end of the previous split. It avoids the search for a row start if splits are adjacent.
  std::uint64_t known_row_start_ = 0;
  std::uint64_t previous_begin_ = 0;
  ScanCounters counters_;

  bool needs_conversion_;
  /// Created on first use, since a job that needs no lines may read files with different columns.
  std::optional<LineConverter> converter_;
  std::vector<std::string_view> converted_lines_;
  Arena converted_arena_;
};

class CsvFormat final : public TextFormat {
 public:
  std::string_view get_name() const override { return "CSV"; }

  bool matches_file(std::string_view path) const override {
    return path.ends_with(".csv") || path.ends_with(".tsv");
  }

  TableSample inspect_file(const InputFile& file, const ByteSource& source,
                           const TableOptions& /*options*/) const override {
    return sample_csv_file(file, source);
  }

  std::unique_ptr<BatchReader> open_reader(const InputFile& file, const ByteSource& source,
                                           const ScanOptions& options) const override {
    return std::make_unique<CsvReader>(file, source, options);
  }
};

}  // namespace

const InputFormat& get_csv_input_format() {
  static constexpr CsvFormat format;
  return format;
}

}  // namespace millrace
