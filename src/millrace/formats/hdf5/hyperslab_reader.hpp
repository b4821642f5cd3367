// Reads ranges of rows from one dataset, with bounded read-ahead.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "millrace/formats/hdf5/library.hpp"
#include "millrace/formats/hdf5/storage.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::hdf5 {

/// A request for the rows [begin, end).
struct RowRequest {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
  /// Rows before this one may be read ahead.
  std::uint64_t read_ahead_limit = 0;
  /// The number of HyperslabReaders in use, which divide the read-ahead memory equally.
  std::size_t reader_count = 1;
};

/// Reads one column, or several that are stored adjacently, with one H5Dread per slab of rows. The
/// slab keeps the stored representation. Nothing is read before the first request.
class HyperslabReader {
 public:
  struct Rows {
    const char* data;
    /// One byte per element, which is 0 if the file has no value for the element. Null if all
    /// elements have values.
    const std::uint8_t* validity;
  };

  /// If `width` is 0, a row is one element, in storage order, read as `type`. Otherwise it is the
  /// `width` elements from `first_column` on of a row of a 2-D dataset.
  HyperslabReader(const Dataset& dataset, const Id& type, hsize_t first_column = 0,
                  hsize_t width = 0);

  std::uint64_t get_row_count() const { return row_count_; }
  std::size_t get_row_bytes() const { return row_bytes_; }
  std::size_t get_row_element_count() const { return width_ != 0 ? width_ : 1; }
  /// Chunks start at multiples of this row count.
  std::uint64_t get_chunk_row_count() const { return chunk_row_count_; }

  /// Whether all data is stored in the file that was opened.
  bool is_self_contained() const { return is_self_contained_; }
  bool has_variable_length() const { return has_variable_length_; }

  /// Opens the dataset with a chunk cache that suits this reader. `name` is for messages.
  Dataset open_dataset(const std::string& name) const;

  /// Reads as many requested rows as the memory limit for variable-length strings allows, and at
  /// least one. Returns their end. `name` is for messages.
  std::uint64_t prefetch_strings(const RowRequest& request, const std::string& name);

  /// The result is valid until rows outside the slab are requested. `name` is for messages.
  Rows read_rows(const RowRequest& request, const std::string& name);

 private:
  /// Loads a slab that starts at `request.begin` and has at least `min_row_count` rows.
  void load_slab(const RowRequest& request, std::uint64_t min_row_count, const std::string& name);
  std::uint64_t choose_slab_rows(const RowRequest& request, bool closes_dataset) const;
  std::vector<Box> split_into_boxes(std::uint64_t begin, std::uint64_t end) const;
  Id create_slab_space(hsize_t row_count) const;
  Id create_transfer_properties();
  /// Returns false if the variable-length strings do not fit into `string_buffer_`.
  bool try_read_slab(std::uint64_t begin, std::uint64_t end, const std::string& name);

  Id file_;
  std::string path_;
  /// Opened on first use. A wide table reopens it for each slab.
  Id dataset_;
  std::unique_ptr<const StorageMap> storage_;
  Id type_;
  std::vector<hsize_t> shape_;
  hsize_t first_column_ = 0;
  /// 0 if a row is one element.
  hsize_t width_ = 0;
  std::uint64_t row_count_ = 0;
  std::size_t row_bytes_;
  std::uint64_t chunk_row_count_ = 1;
  std::size_t cache_bytes_ = 0;
  std::size_t cache_slot_count_ = 1;
  bool is_self_contained_;
  bool has_variable_length_;
  bool is_filtered_ = false;

  AlignedBuffer slab_;
  /// Empty if all elements of the slab have values.
  std::vector<std::uint8_t> validity_;
  std::uint64_t slab_begin_ = 0;
  std::uint64_t slab_end_ = 0;

  /// The variable-length strings that the slab points to.
  AlignedBuffer string_buffer_;
  /// The bytes that the last read requested. It exceeds the buffer's size if that read failed.
  std::size_t string_bytes_ = 0;
  /// The row count that the strings of the last slab suggest for the next.
  std::uint64_t string_row_limit_ = UINT64_MAX;
};

/// Whether `type` has a variable-length string or sequence at any depth.
bool contains_variable_length(hid_t type);

}  // namespace millrace::hdf5
