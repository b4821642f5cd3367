// Datasets whose data is stored in other files: virtual ones, those with external storage, and
// those behind an external link.
#pragma once

#include <optional>
#include <string>

#include "millrace/formats/hdf5/library.hpp"

namespace millrace::hdf5 {

bool has_external_data(const Dataset& dataset);

/// The source of one mapping of a virtual dataset.
struct VirtualSource {
  /// `creation` is the creation property list of `virtual_dataset`. `block_index` replaces `%b` in
  /// the source's file name and path.
  VirtualSource(hid_t virtual_dataset, hid_t creation, std::size_t mapping_index,
                hsize_t block_index);

  /// FILE:PATH, for messages.
  std::string address;
  /// Empty if the source is missing or unreadable.
  std::optional<Id> dataset;
};

/// Throws if a file of the dataset's external storage is missing or truncated. HDF5 would read
/// zeros past its end. `name` is for messages.
void require_external_files(hid_t dataset, const std::string& name);

/// Call it after reading. HDF5 keeps sources open, and treats a source as missing if the process
/// has no file descriptor left.
void require_spare_descriptor(const std::string& name);

}  // namespace millrace::hdf5
