#include "millrace/formats/hdf5/storage.hpp"

#include <algorithm>
#include <format>
#include <set>

#include "millrace/formats/hdf5/external_sources.hpp"
#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

using Coordinates = std::vector<hsize_t>;

/// The limit on the nesting of virtual datasets.
constexpr int max_virtual_depth = 32;

std::size_t get_rank(hid_t space) {
  return static_cast<std::size_t>(check(H5Sget_simple_extent_ndims(space)));
}

hsize_t count_selected(hid_t space) {
  return static_cast<hsize_t>(check(H5Sget_select_npoints(space)));
}

/// `selection` must not be empty.
Box get_bounds(hid_t selection) {
  Box bounds{Coordinates(get_rank(selection)), Coordinates(get_rank(selection))};
  if (bounds.start.empty()) return bounds;
  check(H5Sget_select_bounds(selection, bounds.start.data(), bounds.count.data()));
  for (std::size_t d = 0; d < bounds.start.size(); ++d) bounds.count[d] += 1 - bounds.start[d];
  return bounds;
}

bool do_boxes_overlap(const Box& left, const Box& right) {
  for (std::size_t d = 0; d < left.start.size(); ++d) {
    if (left.start[d] >= right.start[d] + right.count[d] ||
        right.start[d] >= left.start[d] + left.count[d])
      return false;
  }
  return true;
}

bool is_within_shape(const Box& box, const Coordinates& shape) {
  if (box.start.size() != shape.size()) return false;
  for (std::size_t d = 0; d < shape.size(); ++d)
    if (box.start[d] + box.count[d] > shape[d]) return false;
  return true;
}

/// A regular hyperslab that is unlimited in one dimension. A slice is its intersection with one
/// index of that dimension.
class UnlimitedHyperslab {
 public:
  /// Returns nullopt if `selection` is finite.
  static std::optional<UnlimitedHyperslab> from_selection(hid_t selection) {
    if (H5Sget_select_type(selection) != H5S_SEL_HYPERSLABS ||
        H5Sis_regular_hyperslab(selection) <= 0)
      return std::nullopt;
    UnlimitedHyperslab slab;
    slab.start_ = slab.stride_ = slab.count_ = slab.block_ = Coordinates(get_rank(selection));
    check(H5Sget_regular_hyperslab(selection, slab.start_.data(), slab.stride_.data(),
                                   slab.count_.data(), slab.block_.data()));
    for (std::size_t& d = slab.dimension_; d < slab.start_.size(); ++d)
      if (slab.count_[d] == H5S_UNLIMITED || slab.block_[d] == H5S_UNLIMITED) return slab;
    return std::nullopt;
  }

  hsize_t get_slices_per_block() const { return block_[dimension_]; }

  /// The number of slices within the current extent of `dataset`.
  hsize_t count_slices(hid_t dataset) const {
    const hsize_t extent = get_shape(dataset).at(dimension_);
    const hsize_t length = extent - std::min(extent, start_[dimension_]);
    const hsize_t block = block_[dimension_];
    if (block == H5S_UNLIMITED) return length;
    return length / stride_[dimension_] * block + std::min(length % stride_[dimension_], block);
  }

  /// A dataspace of `dataset` in which the first `slice_count` slices are selected.
  Id select_slices(hid_t dataset, hsize_t slice_count) const {
    const Id space(H5Dget_space(dataset));
    check(H5Sselect_none(space));
    Coordinates start = start_;
    Coordinates count = count_;
    Coordinates block = block_;
    const auto add_blocks = [&](hsize_t block_count, hsize_t block_length) {
      if (block_count == 0 || block_length == 0) return;
      count[dimension_] = block_count;
      block[dimension_] = block_length;
      check(H5Sselect_hyperslab(space, H5S_SELECT_OR, start.data(), stride_.data(), count.data(),
                                block.data()));
      start[dimension_] += block_count * stride_[dimension_];
    };
    add_blocks(slice_count / block_[dimension_], block_[dimension_]);
    add_blocks(1, slice_count % block_[dimension_]);
    return space;
  }

 private:
  Coordinates start_;
  Coordinates stride_;
  Coordinates count_;
  Coordinates block_;
  std::size_t dimension_ = 0;
};

/// Calls visit(origin) for each chunk that overlaps `box`.
template <class Visit>
void for_each_chunk(const Box& box, const Coordinates& chunk_shape, Visit visit) {
  Coordinates first = box.start;
  for (std::size_t d = 0; d < first.size(); ++d) first[d] -= first[d] % chunk_shape[d];
  Coordinates origin = first;
  for (bool has_next = true; has_next;) {
    visit(std::as_const(origin));
    has_next = false;
    for (std::size_t d = origin.size(); !has_next && d-- > 0;) {
      origin[d] += chunk_shape[d];
      has_next = origin[d] < box.start[d] + box.count[d];
      if (!has_next) origin[d] = first[d];
    }
  }
}

/// H5Dget_chunk_info_by_coord would scan the entire chunk index on each call.
bool is_chunk_allocated(hid_t dataset, const Coordinates& origin, const std::string& name) {
  hsize_t stored_bytes = 0;
  if (H5Dget_chunk_storage_size(dataset, origin.data(), &stored_bytes) >= 0)
    return stored_bytes != 0;
  if (!last_error().contains("not allocated")) throw_error("read " + name);
  return false;
}

bool has_explicit_fill_value(hid_t creation) {
  H5D_fill_value_t status{};
  H5D_fill_time_t time{};
  check(H5Pfill_value_defined(creation, &status));
  check(H5Pget_fill_time(creation, &time));
  return status == H5D_FILL_VALUE_USER_DEFINED && time != H5D_FILL_TIME_NEVER;
}

hsize_t compute_chunk_run_length(const Coordinates& shape, const Coordinates& chunk_shape) {
  hsize_t length = 1;
  for (std::size_t d = shape.size(); d-- > 0;) {
    length *= std::min(chunk_shape[d], shape[d]);
    if (chunk_shape[d] < shape[d]) break;
  }
  return length;
}

}  // namespace

Id select_boxes(hid_t dataset, std::span<const Box> boxes) {
  const Id space(H5Dget_space(dataset));
  if (get_rank(space) == 0) return space;
  check(H5Sselect_none(space));
  for (const Box& box : boxes) {
    check(H5Sselect_hyperslab(space, H5S_SELECT_OR, box.start.data(), nullptr, box.count.data(),
                              nullptr));
  }
  return space;
}

Id project_intersection(hid_t selection, hid_t destination, hid_t region) {
  return Id(H5Sselect_project_intersection(selection, destination, region));
}

StorageMap::StorageMap(hid_t dataset, const std::string& name, int depth) {
  if (depth > max_virtual_depth)
    throw Error(name + " is a virtual dataset whose sources form a loop");
  const Id creation(H5Dget_create_plist(dataset));
  const H5D_layout_t layout = H5Pget_layout(creation);
  if (layout == H5D_VIRTUAL) {
    is_virtual_ = true;
    std::size_t mapping_count = 0;
    check(H5Pget_virtual_count(creation, &mapping_count));
    for (std::size_t i = 0; i < mapping_count; ++i) add_mapping(dataset, creation, i, name, depth);
  } else if (layout == H5D_CHUNKED) {
    chunk_shape_ = get_chunk_shape(dataset);
    chunk_run_length_ = compute_chunk_run_length(get_shape(dataset), chunk_shape_);
    if (has_explicit_fill_value(creation)) chunk_shape_.clear();
  } else if (H5Pget_external_count(creation) > 0) {
    require_external_files(dataset, name);
  } else {
    is_unallocated_ = H5Dget_storage_size(dataset) == 0 && !has_explicit_fill_value(creation);
  }
}

void StorageMap::add_mapping(hid_t dataset, hid_t creation, std::size_t index,
                             const std::string& name, int depth) {
  Id selection(H5Pget_virtual_vspace(creation, index));
  const Id source_selection(H5Pget_virtual_srcspace(creation, index));
  const auto unlimited = UnlimitedHyperslab::from_selection(selection);
  const auto unlimited_source = UnlimitedHyperslab::from_selection(source_selection);
  // An unlimited selection with a finite source selection has one numbered source per block.
  const bool has_numbered_sources = unlimited && !unlimited_source;

  hsize_t slice_count = 0;
  for (hsize_t block_index = 0; block_index == 0 || has_numbered_sources; ++block_index) {
    const VirtualSource source(dataset, creation, index, block_index);
    if (!source.dataset && has_numbered_sources) break;
    const auto reject_source = [&](std::string_view reason) {
      throw Error(
          std::format("{} is a virtual dataset whose source {} {}", name, source.address, reason));
    };
    if (!source.dataset) return reject_source("is missing or unreadable");
    const hid_t source_id = *source.dataset;

    Id mapped = source_selection;
    if (unlimited_source) {
      slice_count = unlimited_source->count_slices(source_id);
      mapped = unlimited_source->select_slices(source_id, slice_count);
    } else if (H5Sget_select_type(source_selection) == H5S_SEL_ALL) {
      mapped = Id(H5Dget_space(source_id));
    }
    if (has_numbered_sources) slice_count += unlimited->get_slices_per_block();
    if (!unlimited_source) {
      const hsize_t expected_count = count_selected(
          unlimited ? unlimited->select_slices(dataset, unlimited->get_slices_per_block())
                    : selection);
      if (count_selected(mapped) != expected_count)
        reject_source("does not have the shape that is mapped");
    }
    if (count_selected(mapped) == 0) continue;
    if (!is_within_shape(get_bounds(mapped), get_shape(source_id)))
      reject_source("does not have the shape that is mapped");

    const StorageMap storage(source_id, name, depth + 1);
    if (!storage.has_all_values(source_id, mapped, name))
      reject_source("has unwritten elements and no fill value");
    if (const auto length = storage.chunk_run_length_)
      chunk_run_length_ = std::min(*length, chunk_run_length_.value_or(*length));
  }
  if (unlimited) selection = unlimited->select_slices(dataset, slice_count);
  if (count_selected(selection) != 0) mappings_.push_back({selection, get_bounds(selection)});
}

bool StorageMap::has_all_values(hid_t dataset, hid_t selection, const std::string& name) const {
  if (is_virtual_) {
    if (get_rank(selection) == 0) return !mappings_.empty();
    hsize_t mapped_count = 0;
    for (const Mapping& mapping : mappings_)
      mapped_count += count_selected(project_intersection(selection, selection, mapping.selection));
    return mapped_count >= count_selected(selection);
  }
  if (chunk_shape_.empty()) return !is_unallocated_;
  bool is_covered = true;
  for_each_chunk(get_bounds(selection), chunk_shape_, [&](const Coordinates& origin) {
    if (!is_covered || is_chunk_allocated(dataset, origin, name)) return;
    Coordinates last = origin;
    for (std::size_t d = 0; d < last.size(); ++d) last[d] += chunk_shape_[d] - 1;
    is_covered = check(H5Sselect_intersect_block(selection, origin.data(), last.data())) == 0;
  });
  return is_covered;
}

std::optional<std::vector<Id>> StorageMap::find_valid_regions(hid_t dataset,
                                                              std::span<const Box> boxes,
                                                              const std::string& name) const {
  std::vector<Id> regions;
  if (is_unallocated_) return regions;
  if (is_virtual_) {
    for (const Mapping& mapping : mappings_) {
      if (mapping.bounds.start.empty()) return std::nullopt;  // A mapped scalar.
      if (std::ranges::any_of(
              boxes, [&](const Box& box) { return do_boxes_overlap(box, mapping.bounds); }))
        regions.push_back(mapping.selection);
    }
    return regions;
  }
  if (chunk_shape_.empty()) return std::nullopt;

  std::set<Coordinates> unallocated;
  for (const Box& box : boxes) {
    for_each_chunk(box, chunk_shape_, [&](const Coordinates& origin) {
      if (!is_chunk_allocated(dataset, origin, name)) unallocated.insert(origin);
    });
  }
  if (unallocated.empty()) return std::nullopt;
  std::set<Coordinates> visited = std::move(unallocated);
  for (const Box& box : boxes) {
    for_each_chunk(box, chunk_shape_, [&](const Coordinates& origin) {
      const Box chunk{origin, chunk_shape_};
      if (visited.insert(origin).second) regions.push_back(select_boxes(dataset, {&chunk, 1}));
    });
  }
  return regions;
}

}  // namespace millrace::hdf5
