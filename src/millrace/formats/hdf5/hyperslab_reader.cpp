#include "millrace/formats/hdf5/hyperslab_reader.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <format>
#include <functional>
#include <numeric>

#include "millrace/formats/hdf5/external_sources.hpp"
#include "millrace/util/error.hpp"

namespace millrace::hdf5 {
namespace {

/// Small enough to be in the CPU's cache when it is converted.
constexpr std::size_t max_slab_bytes = 256_KiB;
/// The limit on the slabs of all readers in use.
constexpr std::size_t total_slab_bytes = 8_MiB;
/// An open dataset takes up to 80 KiB in HDF5, excluding its cached chunks.
constexpr std::size_t max_open_datasets = 128;
/// H5Dread allocates about 7 KiB for each chunk that it touches.
constexpr std::uint64_t max_chunks_per_read = 512;
/// The length of a variable-length string is unknown until it has been read.
constexpr std::size_t estimated_string_bytes = 64;
constexpr std::uint64_t max_string_rows = 512;
/// The range of the limit on one slab's variable-length strings. A single row may exceed it.
constexpr std::size_t min_string_buffer_bytes = 4_KiB;
constexpr std::size_t max_string_buffer_bytes = 1_MiB;
constexpr std::size_t max_chunk_cache_bytes = 32_MiB;

hsize_t multiply_sizes(std::span<const hsize_t> sizes) {
  return std::reduce(sizes.begin(), sizes.end(), hsize_t{1}, std::multiplies{});
}

void require_filters(hid_t creation, const std::string& name) {
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 100> filter_name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, static_cast<unsigned>(i), nullptr, nullptr, nullptr,
                       filter_name.size() - 1, filter_name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    throw Error(std::format(
        "{} needs the HDF5 filter {} ({}), which is not installed; set HDF5_PLUGIN_PATH to the "
        "directory that contains it",
        name, filter, filter_name[0] != '\0' ? filter_name.data() : "no name"));
  }
}

}  // namespace

bool contains_variable_length(hid_t type) {
  const H5T_class_t type_class = H5Tget_class(type);
  if (type_class == H5T_ARRAY) return contains_variable_length(Id(H5Tget_super(type)));
  for (int i = 0; type_class == H5T_COMPOUND && i < H5Tget_nmembers(type); ++i)
    if (contains_variable_length(Id(H5Tget_member_type(type, static_cast<unsigned>(i)))))
      return true;
  return type_class == H5T_VLEN || (type_class == H5T_STRING && H5Tis_variable_str(type) > 0);
}

HyperslabReader::HyperslabReader(const Dataset& dataset, const Id& type, hsize_t first_column,
                                 hsize_t width)
    : file_(dataset.file),
      path_(dataset.path),
      type_(type),
      shape_(get_shape(dataset.id)),
      first_column_(first_column),
      width_(width),
      row_count_(width != 0 ? shape_[0] : multiply_sizes(shape_)),
      row_bytes_(H5Tget_size(type) * std::max<hsize_t>(width, 1)),
      is_self_contained_(!has_external_data(dataset)),
      has_variable_length_(contains_variable_length(type)) {
  const std::vector<hsize_t> chunk_shape = get_chunk_shape(dataset.id);
  if (chunk_shape.empty() || row_count_ == 0) return;
  chunk_row_count_ = chunk_shape[0] * (row_count_ / shape_[0]);
  // Caching all chunks that a row crosses lets each be decompressed once. A stored variable-length
  // string reference is twice the size of a pointer.
  const Id stored_type(H5Dget_type(dataset.id));
  const std::size_t chunk_bytes = multiply_sizes(chunk_shape) * H5Tget_size(stored_type) *
                                  (contains_variable_length(stored_type) ? 2 : 1);
  std::size_t chunk_count = 1;
  for (std::size_t d = 1; d < chunk_shape.size(); ++d)
    chunk_count *= (shape_[d] + chunk_shape[d] - 1) / chunk_shape[d];
  cache_bytes_ = std::max(chunk_bytes, std::min(chunk_count * chunk_bytes, max_chunk_cache_bytes));
  if (chunk_count > 1) cache_slot_count_ = 10007;
}

Dataset HyperslabReader::open_dataset(const std::string& name) const {
  const Id access(H5Pcreate(H5P_DATASET_ACCESS));
  check(H5Pset_chunk_cache(access, cache_slot_count_, cache_bytes_, 1));
  return {file_, path_, Id(H5Dopen2(file_, path_.c_str(), access), "read " + name)};
}

std::vector<Box> HyperslabReader::split_into_boxes(std::uint64_t begin, std::uint64_t end) const {
  if (width_ != 0) return {Box{{begin, first_column_}, {end - begin, width_}}};
  std::vector<Box> boxes;
  // Decompose the range greedily: each box is the largest that starts at the end of the previous.
  while (begin < end) {
    std::vector<hsize_t> start(shape_.size());
    std::vector<hsize_t> count(shape_.size(), 1);
    hsize_t step = 1;
    bool can_grow = true;
    for (std::size_t d = shape_.size(); d-- > 0; step *= shape_[d]) {
      start[d] = begin / step % shape_[d];
      if (can_grow) count[d] = std::clamp<hsize_t>((end - begin) / step, 1, shape_[d] - start[d]);
      can_grow &= count[d] == shape_[d];
    }
    begin += multiply_sizes(count);
    boxes.push_back({std::move(start), std::move(count)});
  }
  return boxes;
}

std::uint64_t HyperslabReader::choose_slab_rows(const RowRequest& request,
                                                bool closes_dataset) const {
  const std::size_t slab_bytes = std::min(max_slab_bytes, total_slab_bytes / request.reader_count);
  std::uint64_t row_count = slab_bytes / row_bytes_;
  if (has_variable_length_) {
    row_count = std::min(slab_bytes / (row_bytes_ + estimated_string_bytes), max_string_rows);
  } else if (closes_dataset && is_filtered_) {
    // Closing drops the chunk cache, so the slab has to hold the remainder of the decompressed
    // chunk.
    row_count = std::max(row_count, round_up(request.end, chunk_row_count_) - request.begin);
    // The slabs of a 2-D dataset stay within the limit of its chunk cache.
    if (cache_slot_count_ > 1)
      row_count = std::min(row_count, max_chunk_cache_bytes / request.reader_count / row_bytes_);
  }
  if (const auto run_length = storage_->get_chunk_run_length()) {
    const bool has_row_chunks = width_ != 0 && !storage_->is_virtual();
    row_count = std::min<std::uint64_t>(
        row_count, max_chunks_per_read * (has_row_chunks ? chunk_row_count_ : *run_length));
  }
  return std::min(round_up(std::max<std::uint64_t>(row_count, 1), request.end - request.begin),
                  request.read_ahead_limit - request.begin);
}

Id HyperslabReader::create_slab_space(hsize_t row_count) const {
  // With as many dimensions as the dataset, HDF5 copies runs instead of single elements.
  const std::array<hsize_t, 2> slab_shape{row_count, width_};
  return Id(H5Screate_simple(width_ != 0 ? 2 : 1, slab_shape.data(), nullptr));
}

/// HDF5 allocates variable-length strings from `string_buffer_`, and fails the read if it is full.
Id HyperslabReader::create_transfer_properties() {
  const auto allocate_string = [](std::size_t size, void* context) -> void* {
    auto& reader = *static_cast<HyperslabReader*>(context);
    reader.string_bytes_ += size;
    if (reader.string_bytes_ > reader.string_buffer_.size()) return nullptr;
    return reader.string_buffer_.data() + (reader.string_bytes_ - size);
  };
  const auto ignore_deallocation = [](void* /*string*/, void* /*context*/) {};
  const Id transfer(H5Pcreate(H5P_DATASET_XFER));
  check(H5Pset_vlen_mem_manager(transfer, allocate_string, this, ignore_deallocation, nullptr));
  return transfer;
}

bool HyperslabReader::try_read_slab(std::uint64_t begin, std::uint64_t end,
                                    const std::string& name) {
  slab_end_ = string_bytes_ = 0;
  const std::uint64_t row_count = end - begin;
  slab_.reserve(row_count * row_bytes_);
  const std::vector<Box> boxes = split_into_boxes(begin, end);
  const Id selection = select_boxes(dataset_, boxes);
  const Id slab_space = create_slab_space(row_count);
  const Id transfer = has_variable_length_ ? create_transfer_properties() : Id();
  const auto is_buffer_full = [&] { return string_bytes_ > string_buffer_.size(); };
  const auto read_selection = [&](hid_t in_slab, hid_t in_file) {
    const hid_t properties = has_variable_length_ ? hid_t{transfer} : H5P_DEFAULT;
    if (H5Dread(dataset_, type_, in_slab, in_file, properties, slab_.data()) < 0 &&
        !is_buffer_full())
      throw_error("read " + name);
  };

  const auto regions = storage_->find_valid_regions(dataset_, boxes, name);
  // Elements that are not read must not contain stale strings or pointers.
  if (regions || has_variable_length_) std::memset(slab_.data(), 0, row_count * row_bytes_);
  if (!regions || storage_->is_virtual()) read_selection(slab_space, selection);
  validity_.clear();
  if (regions) {
    validity_.resize(row_count * get_row_element_count());
    for (const Id& region : *regions) {
      const Id in_slab = project_intersection(selection, slab_space, region);
      const std::uint8_t valid = 1;
      check(H5Dfill(&valid, H5T_NATIVE_UINT8, validity_.data(), H5T_NATIVE_UINT8, in_slab));
      if (!storage_->is_virtual())
        read_selection(in_slab, project_intersection(selection, selection, region));
    }
    if (std::memchr(validity_.data(), 0, validity_.size()) == nullptr) validity_.clear();
  }
  if (is_buffer_full()) return false;
  slab_begin_ = begin;
  slab_end_ = end;
  if (!is_self_contained_) require_spare_descriptor(name);
  return true;
}

void HyperslabReader::load_slab(const RowRequest& request, std::uint64_t min_row_count,
                                const std::string& name) {
  const bool closes_dataset = request.reader_count > max_open_datasets && is_self_contained_;
  if (dataset_ < 0) dataset_ = open_dataset(name).id;
  if (!storage_) {
    const Id creation(H5Dget_create_plist(dataset_));
    require_filters(creation, name);
    is_filtered_ = H5Pget_nfilters(creation) > 0;
    storage_ = std::make_unique<StorageMap>(dataset_, name);
  }
  const std::size_t string_limit = std::clamp(total_slab_bytes / request.reader_count,
                                              min_string_buffer_bytes, max_string_buffer_bytes);
  std::uint64_t row_count = std::max(
      std::min(choose_slab_rows(request, closes_dataset), string_row_limit_), min_row_count);
  if (has_variable_length_)
    string_buffer_.reserve(std::min(row_count * estimated_string_bytes, string_limit));
  while (!try_read_slab(request.begin, request.begin + row_count, name)) {
    if (string_bytes_ <= string_limit || row_count == min_row_count) {
      string_buffer_ = AlignedBuffer(std::max(string_bytes_, 2 * string_buffer_.size()));
    } else {
      string_row_limit_ = row_count = std::max(row_count / 2, min_row_count);
    }
  }
  if (string_row_limit_ < max_string_rows && 2 * string_bytes_ < string_limit)
    string_row_limit_ *= 2;
  if (closes_dataset) {
    dataset_ = {};
    // Without a cache, HDF5 reads only the requested part of an unfiltered chunk.
    cache_bytes_ = 0;
  }
}

std::uint64_t HyperslabReader::prefetch_strings(const RowRequest& request,
                                                const std::string& name) {
  if (request.begin < slab_begin_ || request.begin >= slab_end_) load_slab(request, 1, name);
  return std::min(request.end, slab_end_);
}

HyperslabReader::Rows HyperslabReader::read_rows(const RowRequest& request,
                                                 const std::string& name) {
  if (request.begin < slab_begin_ || request.end > slab_end_)
    load_slab(request, request.end - request.begin, name);
  const std::uint64_t row = request.begin - slab_begin_;
  return {slab_.data() + row * row_bytes_,
          validity_.empty() ? nullptr : validity_.data() + row * get_row_element_count()};
}

}  // namespace millrace::hdf5
