// Determines which elements of a dataset have values. H5Dread reports no error for the others: it
// returns zeros or the fill value.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/formats/hdf5/library.hpp"

namespace millrace::hdf5 {

/// A hyperslab with a stride of 1.
struct Box {
  std::vector<hsize_t> start;
  std::vector<hsize_t> count;
};

/// A dataspace of `dataset` in which the union of `boxes` is selected.
Id select_boxes(hid_t dataset, std::span<const Box> boxes);

/// The elements of `destination` that correspond to those of `selection` within `region`.
Id project_intersection(hid_t selection, hid_t destination, hid_t region);

/// An element has no value if it is in an unmapped region of a virtual dataset, or in unallocated
/// storage of a dataset without an explicit fill value.
class StorageMap {
 public:
  /// Throws if an external file is truncated, or if a source of a virtual dataset is missing or has
  /// no value for a mapped element. `name` is for messages; `depth` counts enclosing virtual
  /// datasets.
  StorageMap(hid_t dataset, const std::string& name, int depth = 0);

  bool is_virtual() const { return is_virtual_; }

  /// How many consecutive elements in storage order share a chunk, in the dataset or its sources.
  /// Empty if none is chunked.
  std::optional<hsize_t> get_chunk_run_length() const { return chunk_run_length_; }

  /// Selections that include exactly those elements of `boxes` that have values, or nullopt if all
  /// have. The caller must not read unallocated chunks: HDF5 reports a cached chunk as allocated.
  std::optional<std::vector<Id>> find_valid_regions(hid_t dataset, std::span<const Box> boxes,
                                                    const std::string& name) const;

 private:
  struct Mapping {
    Id selection;
    Box bounds;
  };

  void add_mapping(hid_t dataset, hid_t creation, std::size_t index, const std::string& name,
                   int depth);
  /// Whether all elements in `selection` have values.
  bool has_all_values(hid_t dataset, hid_t selection, const std::string& name) const;

  bool is_virtual_ = false;
  /// Contiguous storage that was never allocated, without a fill value.
  bool is_unallocated_ = false;
  /// Empty unless the dataset is chunked and has no fill value.
  std::vector<hsize_t> chunk_shape_;
  std::optional<hsize_t> chunk_run_length_;
  std::vector<Mapping> mappings_;
};

}  // namespace millrace::hdf5
