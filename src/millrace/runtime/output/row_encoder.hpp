// Provides the RowWriter of an output.
#pragma once

#include <optional>

#include "millrace/columnar/record_batch_builder.hpp"
#include "millrace/formats/output_format.hpp"
#include "millrace/formats/row_writer.hpp"

namespace millrace {

/// Uses the format's text writer if it has one. Otherwise it transposes rows into batches, and
/// stores the header row in the context.
class RowEncoder {
 public:
  /// Borrows `format` and `context`. `write_batch` receives the batches after the header.
  RowEncoder(OutputFormat& format, OutputContext& context,
             RecordBatchBuilder::Consumer write_batch);
  RowEncoder(const RowEncoder&) = delete;
  RowEncoder& operator=(const RowEncoder&) = delete;

  RowWriter& get_row_writer() { return *row_writer_; }

  /// Collective.
  void end_header();

 private:
  void append_header_cells(const RecordBatch& batch);

  OutputFormat& format_;
  OutputContext& context_;
  bool is_in_header_ = true;
  std::optional<RecordBatchBuilder> builder_;
  std::optional<RowWriter> typed_writer_;
  RowWriter* row_writer_;
};

}  // namespace millrace
