// Converts between batches and rows in the encoding of row_codec.hpp, a column at a time.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

class BatchEncoder {
 public:
  /// Returns the encoding of each row of `columns`. The result is padded, and valid until the next
  /// call.
  std::span<const std::string_view> encode_rows(std::span<const Column> columns,
                                                std::size_t row_count);

  /// Invalidates the rows, and frees their buffer if it is large.
  void clear() { bytes_.clear_and_shrink(); }

 private:
  Buffer bytes_;
  std::array<std::string_view, RecordBatch::max_row_count> rows_;
};

class BatchDecoder {
 public:
  /// Each row must have a cell for each field of `schema`, which is borrowed.
  explicit BatchDecoder(const Schema& schema);

  /// Decodes as many leading `rows` as fit in a batch and agree in their types, which is at least
  /// one unless there is none. The rows must be padded; an empty view is a row of nulls. The result
  /// points into their bytes, and is valid until the next call.
  RecordBatch decode_rows(std::span<const std::string_view> rows);

 private:
  const Schema& schema_;
  Buffer null_row_;
  std::vector<Column> columns_;
  Arena arena_;
};

}  // namespace millrace
