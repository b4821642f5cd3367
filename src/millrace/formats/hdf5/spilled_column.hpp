// Buffers the cells of an output column until its type and length are known.
//
// A column is two byte streams. One has a CellRun for each run of cells with the same type, and the
// other has the values of the non-null cells: a number as in memory, and a string as its 32-bit
// size and its bytes. The values of a column of one type are therefore laid out as in its dataset.
#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <vector>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/column_statistics.hpp"
#include "millrace/shuffle/run.hpp"
#include "millrace/storage/spill_buffer.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::hdf5 {

struct CellRun {
  std::uint32_t row_count = 0;
  /// Never `number` or `text`.
  DataType type = DataType::string;
  bool is_null = false;
  /// Makes all bytes of the struct defined.
  std::uint16_t padding = 0;
};

/// What the SpilledColumns of one output share.
struct ColumnStorage {
  /// Divides the buffer memory among `column_count` columns.
  ColumnStorage(SpillBufferPool& pool, std::size_t column_count);

  /// Holds the byte ranges that never overflowed their write buffer, because each SpillBuffer takes
  /// at least one extent of the pool.
  std::shared_ptr<SpillBuffer> shared_buffer;
  SpillBufferPool& spill_pool;
  /// The maximum size of a stream's write buffer.
  std::size_t buffer_capacity;
};

/// A buffered, append-only byte stream that is divided into consecutive ranges.
class ColumnStream {
 public:
  /// Borrows `storage`.
  explicit ColumnStream(const ColumnStorage& storage) : storage_(&storage) {}

  void append(std::string_view bytes) {
    if (size_ + bytes.size() > capacity_) [[unlikely]]
      return append_overflow(bytes);
    std::memcpy(buffer_.data() + size_, bytes.data(), bytes.size());
    size_ += bytes.size();
  }

  /// Returns the bytes that were appended since the previous call.
  Run end_range();
  /// Must be the last call. The caller seals the shared buffer.
  void seal() const;

 private:
  void append_overflow(std::string_view bytes);

  const ColumnStorage* storage_;
  AlignedBuffer buffer_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  /// Null until the write buffer overflows.
  std::shared_ptr<SpillBuffer> spill_buffer_;
  std::uint64_t range_begin_ = 0;
};

/// One rank's cells of a column.
class SpilledColumn {
 public:
  /// The number of Runs that end_fragment() appends: the CellRuns, and then the values.
  static constexpr std::size_t stream_count = 2;

  /// Borrows `storage`.
  explicit SpilledColumn(const ColumnStorage& storage) : runs_(storage), values_(storage) {}

  /// Appends the cells of `column` that `batch` selects. `separator` applies to `text` cells.
  void append_cells(const RecordBatch& batch, const Column& column, DecimalSeparator separator);

  /// Appends the ranges of the cells since the previous call to `buffers`, and returns the
  /// statistics of those cells.
  ColumnStatistics end_fragment(std::vector<Run>& buffers);

  /// See ColumnStream::seal().
  void seal() const;

 private:
  template <class T>
  void append_values(std::span<const T> values);
  void append_number(const Number& number);
  void append_string(DataType type, std::string_view text, DecimalSeparator separator);
  void append_null();
  void extend_run(DataType type, bool is_null, std::size_t row_count);
  void close_run();

  ColumnStream runs_;
  ColumnStream values_;
  CellRun open_run_;
  ColumnStatistics statistics_;
};

}  // namespace millrace::hdf5
