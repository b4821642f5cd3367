// Decodes the stored elements of one HDF5 column into a typed Column.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/formats/hdf5/cell_format.hpp"

namespace millrace::hdf5 {

class ColumnReader {
 public:
  /// Throws if `column` cannot be read. `name` is for messages.
  ColumnReader(const ColumnSource& column, std::string name);

  bool is_stored_as_numbers() const { return format_.number_type.has_value(); }

  /// See HyperslabReader::prefetch_strings().
  std::uint64_t prefetch_strings(const RowRequest& request) {
    return hyperslab_->prefetch_strings(request, name_);
  }

  /// Reads at most RecordBatch::max_row_count rows. The result points into the slab or into this
  /// reader, and is valid until other rows of the dataset are read.
  Column read_cells(const RowRequest& request);

  /// Returns the number of nulls in the last result of read_cells().
  std::size_t get_null_count() const { return null_count_; }

 private:
  static std::map<Int128, std::string> read_categories(const ColumnSource& categories);
  void set_null(std::size_t row);
  bool is_null(std::size_t row) const {
    return null_count_ != 0 && (validity_[row / 64] >> row % 64 & 1) == 0;
  }
  Column make_column(DataType type, const void* values) const {
    return {type, values, row_count_, null_count_ != 0 ? validity_.data() : nullptr};
  }

  /// Nulls the cells that are unwritten or masked.
  void apply_storage_validity(const RowRequest& request, HyperslabReader::Rows rows);
  template <class T>
  Column decode_numbers(std::span<const T> values);
  template <class T, class Predicate>
  void set_null_if(std::span<const T> values, const Number& reference, Predicate predicate);
  template <class T>
  void apply_range(std::span<const T> values, const ValidRange& range);
  template <class Float, class T>
  Column unpack_numbers(std::span<const T> values);
  template <class T>
  Column convert_to_nanoseconds(std::span<const T> times);
  std::string_view get_label(const Number& code);
  Column decode_strings(const char* elements);
  std::string_view convert_to_utf8(std::string_view text);

  std::string name_;
  std::shared_ptr<HyperslabReader> hyperslab_;
  std::size_t offset_;
  CellFormat format_;
  DataType data_type_;

  std::size_t row_count_ = 0;
  std::size_t null_count_ = 0;
  /// Initialized by the first set_null() of a batch.
  std::array<std::uint64_t, RecordBatch::max_row_count / 64> validity_{};
  /// The stored numbers, unless the slab has their native layout.
  AlignedBuffer native_values_;
  /// The cells, unless they are the stored numbers.
  AlignedBuffer decoded_values_;
  Arena scratch_;
};

}  // namespace millrace::hdf5
