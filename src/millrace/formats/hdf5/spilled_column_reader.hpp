// Reads back the cells that a SpilledColumn has buffered.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "millrace/formats/hdf5/spilled_column.hpp"

namespace millrace::hdf5 {

/// Reads one sealed range of a ColumnStream sequentially.
class ColumnStreamReader {
 public:
  /// Borrows `range`.
  void seek(const Run& range);

  /// Returns the next `size` bytes, which are padded and valid until the next call.
  std::string_view read_bytes(std::size_t size);
  /// Bypasses the read buffer if `destination` is large.
  void copy_bytes(std::span<char> destination);

 private:
  void fill_buffer(std::size_t min_size);

  const Run* range_ = nullptr;
  /// The offset in the spill buffer that follows `unread_`.
  std::uint64_t offset_ = 0;
  AlignedBuffer buffer_;
  /// In `buffer_`.
  std::string_view unread_;
};

/// Reads the cells of one column of a fragment in order, and converts them to the dataset's type.
class SpilledColumnReader {
 public:
  /// Moves to the first cell of column `column_index`. Borrows the fragment's `buffers`.
  void seek(std::span<const Run> buffers, std::size_t column_index);

  /// Stores `row_count` cells in the array `destination` of the arithmetic `type`, which must hold
  /// them all. A null becomes NaN, or the low bits of `fill_bits` in an integer type.
  void read_numbers(DataType type, void* destination, std::size_t row_count,
                    std::uint64_t fill_bits);

  /// Returns the text of the next cell, valid until the next call.
  std::string_view read_text();

 private:
  template <class T>
  void read_array(std::span<T> destination, T null_value);
  void load_run_if_empty();
  /// Each reads a value of the current run.
  Number read_number_value();
  std::string_view read_string_value();

  ColumnStreamReader runs_;
  ColumnStreamReader values_;
  /// `row_count` is the number of unread cells.
  CellRun run_;
  std::array<char, Number::max_text_size> number_text_{};
};

}  // namespace millrace::hdf5
