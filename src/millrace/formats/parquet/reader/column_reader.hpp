// Reads one column, or one field of a struct, of one Parquet row group.
#pragma once

#include <memory>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/parquet/reader_entries.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Each call invalidates the previous result. No call may request more rows than remain.
class ParquetColumnReader {
 public:
  virtual ~ParquetColumnReader() = default;

  /// Returns a number of rows from 1 to `max_row_count` that read_rows() can return without copying
  /// them, and whose size is about `max_bytes` at most.
  virtual std::size_t prepare_rows(std::size_t max_row_count, std::size_t max_bytes) = 0;

  /// Consumes any number of rows up to RecordBatch::max_row_count.
  Column read_rows(std::size_t row_count);

  virtual void skip_rows(std::uint64_t row_count);

 protected:
  [[noreturn]] static void throw_missing_values();

 private:
  /// Consumes at most as many rows as the preceding prepare_rows() returned.
  virtual Column take_rows(std::size_t row_count) = 0;

  Arena concatenation_arena_;
};

/// The results borrow `file` and `node`, which must not be in a list or map.
std::unique_ptr<ParquetColumnReader> open_scalar_column(const ParquetFile& file,
                                                        std::size_t row_group_index,
                                                        const ParquetNode& node);
std::unique_ptr<ParquetColumnReader> open_nested_column(const ParquetFile& file,
                                                        std::size_t row_group_index,
                                                        const ParquetNode& node);

}  // namespace millrace
