// Creates an output file with its datasets and attributes.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "millrace/columnar/schema.hpp"
#include "millrace/formats/hdf5/library.hpp"
#include "millrace/formats/output_format.hpp"

namespace millrace::hdf5 {

/// The action in the error message of a failed HDF5 call.
inline constexpr std::string_view write_action = "write the HDF5 output";

/// A contiguous 1-D dataset in the root group.
struct OutputColumn {
  bool has_variable_length() const { return cell_size == 0; }
  /// Returns the HDF5 type, which is the same in memory and in the file.
  Id create_type() const;

  std::string name{};
  /// Never `number` or `text`.
  DataType type = DataType::string;
  /// 0 for variable-length strings.
  std::size_t cell_size = 0;
  /// The `_FillValue` of an integer column with nulls, in two's complement.
  std::uint64_t fill_bits = 0;
  bool has_fill_value = false;
  std::vector<FieldAttribute> attributes{};
  /// The offset of the dataset's storage. Set by create_output_file().
  std::uint64_t file_offset = 0;
};

/// Also allocates the disk space of the datasets, so that no rank fails on a full disk later.
void create_output_file(const std::string& path, std::span<OutputColumn> columns,
                        hsize_t row_count);

/// Adds the attributes of the root group.
void write_root_attributes(const std::string& path, const Provenance& provenance);

Id open_for_update(const std::string& path);
/// Writes what HDF5 has buffered, because closing a file cannot report a failure.
void flush_file(hid_t file);

}  // namespace millrace::hdf5
