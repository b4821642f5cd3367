// Assigns the rows of a Parquet file to splits.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "millrace/formats/parquet/reader_entries.hpp"

namespace millrace {

/// A row group or, if that is very large, a part of one.
struct RowSlice {
  /// The split whose byte range contains this offset reads the slice.
  std::uint64_t offset = 0;
  std::size_t row_group_index = 0;
  /// The index in the file of the row group's first row.
  std::uint64_t first_file_row = 0;
  /// Indexes within the row group.
  std::uint64_t begin_row = 0;
  std::uint64_t end_row = 0;
};

/// Returns slices in file order. Their offsets divide [0, file_size) in proportion to the
/// uncompressed sizes, so that equal ranges take about equal time.
std::vector<RowSlice> slice_row_groups(std::span<const ParquetRowGroup> row_groups,
                                       std::uint64_t file_size);

}  // namespace millrace
