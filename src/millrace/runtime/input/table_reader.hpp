// Reads the splits of a table scan, in whatever format each file has.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "millrace/formats/row_batch.hpp"
#include "millrace/formats/table_scan.hpp"
#include "millrace/runtime/input/input_set.hpp"
#include "millrace/runtime/input/line_counts.hpp"
#include "millrace/runtime/input/reject_log.hpp"

namespace millrace {

/// Keeps a file's BatchReader open between its splits. It must not be moved after the first split.
class TableReader {
 public:
  /// Collective. Borrows `context` and `sample`, which describes `input`. Without `scan_number`,
  /// which is from RejectLog::begin_scan(), skipped rows are not reported.
  TableReader(Context& context, const InputSet& input, const InputSample& sample,
              ScanOptions options, std::optional<std::uint64_t> scan_number);

  /// Calls `visit` for each batch of the rows that start in the split.
  void operator()(SplitReader& split_reader, const std::function<void(const RowBatch&)>& visit);

 private:
  void open_file(const SplitReader& split_reader);

  Context& context_;
  const InputSample& sample_;
  ScanOptions options_;
  std::optional<TableScan> scan_;
  std::optional<std::uint64_t> scan_number_;
  PrecedingLineCounts preceding_line_counts_;
  std::optional<RejectLog::Recorder> recorder_;
  std::optional<std::size_t> file_index_;
  /// Null if the scan skips the file.
  std::unique_ptr<BatchReader> batch_reader_;
  RowBatch batch_;
};

/// Whether `files` are one file or the parts of one output directory, and so have one dialect.
bool is_one_table(FileList files);

}  // namespace millrace
