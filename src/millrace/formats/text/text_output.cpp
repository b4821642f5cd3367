#include "millrace/formats/text/text_output.hpp"

#include <algorithm>

#include "millrace/formats/byte_stream_output.hpp"

namespace millrace {
namespace {

class TextOutputFormat final : public OutputFormat {
 public:
  TextOutputFormat(OutputContext& context, char separator, bool converts_copied_rows)
      : context_(context), separator_(separator), converts_copied_rows_(converts_copied_rows) {}

  OutputCapabilities get_capabilities() const override {
    return {.name = "text", .supports_compression = true};
  }

  RowWriter* open_text_writer() override {
    stream_.emplace(context_);
    const auto write_block = [this](std::string_view rows, bool ends_row) -> std::size_t {
      if (is_in_header_) header_ += rows;
      if (is_in_header_ && repeats_header()) return 0;
      return stream_->write_block(rows, ends_row);
    };
    row_writer_.emplace(separator_, write_block, context_.rows.has_quoted_source);
    if (converts_copied_rows_ && context_.rows.source_layout)
      row_writer_->set_source_layout(*context_.rows.source_layout);
    return &*row_writer_;
  }

  void end_header() override {
    is_in_header_ = false;
    stream_->end_header();
    if (repeats_header()) {
      header_ = context_.communicator.from_root([&] { return header_; });
      if (!header_.empty()) stream_->set_part_header(header_);
    }
    // In a table of one column, an empty cell would be an empty line, which readers skip.
    const auto has_one_column = [&] { return !header_.empty() && !header_.contains(separator_); };
    if (context_.communicator.from_root(has_one_column)) row_writer_->quote_empty_rows();
  }

  std::unique_ptr<FragmentWriter> open_fragment() override {
    return std::make_unique<Writer>(*row_writer_, *stream_);
  }

  void sync_fragments() override { stream_->sync_fragments(); }

  OutputSummary finish_output(std::span<const Fragment> fragments) override {
    RowWriter::TextProperties properties;
    for (const Fragment& fragment : fragments) {
      properties.merge(
          deserialize<RowWriter::TextProperties>(ByteStreamOutput::get_format_metadata(fragment)));
    }
    for (const auto& rank_properties : context_.communicator.gather(properties))
      properties.merge(rank_properties);
    return {.byte_count = stream_->finish_output(fragments), .metadata = describe_rows(properties)};
  }

 private:
  class Writer final : public FragmentWriter {
   public:
    Writer(RowWriter& row_writer, ByteStreamOutput& stream)
        : row_writer_(row_writer), stream_(stream) {}

    void write_batch(const RecordBatch& batch) override { row_writer_.write_batch(batch); }

    Fragment close_fragment() override {
      row_writer_.flush();
      return stream_.close_fragment(serialize(row_writer_.get_text_properties()));
    }

    std::optional<Fragment> get_snapshot() override {
      row_writer_.flush();
      return stream_.get_snapshot(serialize(row_writer_.get_text_properties()));
    }

   private:
    RowWriter& row_writer_;
    ByteStreamOutput& stream_;
  };

  bool repeats_header() const { return !context_.part_extension.empty(); }

  OutputMetadata describe_rows(const RowWriter::TextProperties& properties) const {
    OutputMetadata metadata;
    metadata.has_header = !header_.empty();
    metadata.columns = context_.rows.column_names;
    if (properties.has_raw_lines) {
      metadata.is_copy = true;
      const RowDescription& rows = context_.rows;
      if (rows.line_dialect) {
        metadata.is_known = true;
        metadata.dialect = *rows.line_dialect;
      } else if (rows.source_layout && metadata.has_header) {
        // A reader must know about the header even if it has to infer the quoting.
        metadata.is_known = metadata.is_quoting_unknown = true;
        metadata.dialect = rows.source_layout->dialect;
      }
    } else {
      metadata.is_known = true;
      metadata.dialect = {separator_, properties.has_quoted_fields};
      metadata.is_ambiguous = properties.has_quoted_fields && properties.has_literal_quotes;
    }
    return metadata;
  }

  OutputContext& context_;
  char separator_;
  bool converts_copied_rows_;
  std::optional<ByteStreamOutput> stream_;
  std::optional<RowWriter> row_writer_;
  bool is_in_header_ = true;
  /// Empty except on rank 0, unless repeats_header().
  std::string header_;
};

}  // namespace

std::unique_ptr<OutputFormat> create_text_output(OutputContext& context) {
  return std::make_unique<TextOutputFormat>(context, '\t', false);
}

std::unique_ptr<OutputFormat> create_tsv_output(OutputContext& context) {
  return std::make_unique<TextOutputFormat>(context, '\t', true);
}

std::unique_ptr<OutputFormat> create_csv_output(OutputContext& context) {
  return std::make_unique<TextOutputFormat>(context, ',', true);
}

}  // namespace millrace
