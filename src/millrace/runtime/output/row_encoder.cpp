#include "millrace/runtime/output/row_encoder.hpp"

#include "millrace/columnar/cast.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {

RowEncoder::RowEncoder(OutputFormat& format, OutputContext& context,
                       RecordBatchBuilder::Consumer write_batch)
    : format_(format), context_(context), row_writer_(format.open_text_writer()) {
  if (row_writer_ != nullptr) return;
  const RowDescription& rows = context.rows;
  builder_.emplace(rows.hints.schema,
                   [this, write_batch = std::move(write_batch)](const RecordBatch& batch) {
                     if (is_in_header_) return append_header_cells(batch);
                     write_batch(batch);
                   });
  row_writer_ = &typed_writer_.emplace(*builder_, rows.hints);
  if (rows.source_layout) row_writer_->set_source_layout(*rows.source_layout);
}

void RowEncoder::end_header() {
  row_writer_->close_row();
  row_writer_->flush();
  is_in_header_ = false;
  if (builder_) context_.header = context_.communicator.from_root([&] { return context_.header; });
  format_.end_header();
}

void RowEncoder::append_header_cells(const RecordBatch& batch) {
  Arena arena;
  batch.for_each_row([&](std::size_t row) {
    for (const Column& column : batch.columns)
      context_.header.emplace_back(trim_whitespace(cast_to_text(column, arena)[row]));
  });
}

}  // namespace millrace
