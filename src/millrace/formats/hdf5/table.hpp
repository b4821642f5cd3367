// Discovers the columns of the table at an HDF5 path.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/formats/hdf5/cell_format.hpp"

namespace millrace::hdf5 {

/// The columns of a compound or 2-D dataset, of a group of 1-D and 2-D datasets and AnnData arrays,
/// or of a pandas table. Any other dataset is one column, `value`.
struct Table {
  /// `path` is `FILE:/OBJECT`, or `FILE` for the root group. If there is no such table, it throws
  /// an Error that lists the file's contents.
  explicit Table(std::string_view path);

  /// Reads attributes, but no elements. An unreadable column has the type `string`.
  Schema read_schema() const;

  /// `FILE:/OBJECT`.
  std::string name;
  std::vector<ColumnSource> columns;
  /// False if the columns are identified only by number.
  bool has_names = true;
  /// The number of distinct HyperslabReaders among the columns.
  std::size_t hyperslab_count = 0;
  std::uint64_t row_count = 0;
  /// The uncompressed size of a row of all columns.
  std::uint64_t row_bytes = 0;
  /// Splits start at multiples of this row count.
  std::uint64_t chunk_row_count = 1;
};

}  // namespace millrace::hdf5
