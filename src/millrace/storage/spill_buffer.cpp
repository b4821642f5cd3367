#include "millrace/storage/spill_buffer.hpp"

#include <xxhash.h>

#include <algorithm>
#include <format>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

constexpr std::size_t pages_per_memory_extent = 4;
constexpr std::size_t pages_per_file_extent = 64;
constexpr std::size_t checksum_size = sizeof(std::uint64_t);

}  // namespace

std::size_t SpillBufferPool::get_capacity(Extent extent) const {
  return page_bytes_ * (extent.memory != nullptr ? pages_per_memory_extent : pages_per_file_extent);
}

SpillBufferPool::Extent SpillBufferPool::allocate() {
  if (!free_memory_.empty()) {
    const Extent extent = free_memory_.back();
    free_memory_.pop_back();
    return extent;
  }
  const std::size_t size = pages_per_memory_extent * page_bytes_;
  if (memory_.used() + size <= memory_limit_) return {.memory = memory_.allocate(size)};
  if (!file_) {
    file_.emplace(scratch_.create_spill_file(),
                  pages_per_file_extent * (page_bytes_ + checksum_size), cached_bytes_);
  }
  return {.file_offset = file_->allocate()};
}

void SpillBufferPool::free(Extent extent) {
  if (extent.memory == nullptr) return file_->free(extent.file_offset);
  free_memory_.push_back(extent);
}

struct SpillBuffer::Checksum {
  Checksum() { XXH3_64bits_reset(&state); }
  std::uint64_t finish() {
    const std::uint64_t sum = XXH3_64bits_digest(&state);
    XXH3_64bits_reset(&state);
    return sum;
  }

  XXH3_state_t state{};
};

SpillBuffer::SpillBuffer(SpillBufferPool& pool) : pool_(pool) {}

SpillBuffer::~SpillBuffer() {
  for (const Fragment& fragment : fragments_)
    if (fragment.live_bytes != 0) pool_.free(fragment.extent);
}

void SpillBuffer::append(std::string_view bytes) {
  while (!bytes.empty()) {
    if (fragments_.empty() ||
        fragments_.back().live_bytes == pool_.get_capacity(fragments_.back().extent))
      fragments_.push_back({size_, pool_.allocate(), 0});
    Fragment& fragment = fragments_.back();
    const std::string_view slice =
        bytes.substr(0, pool_.get_capacity(fragment.extent) - fragment.live_bytes);
    if (fragment.extent.memory != nullptr) {
      slice.copy(fragment.extent.memory + fragment.live_bytes, slice.size());
    } else {
      write_pages(fragment, slice, false);
    }
    fragment.live_bytes += slice.size();
    size_ += slice.size();
    bytes.remove_prefix(slice.size());
  }
}

void SpillBuffer::seal() {
  if (checksum_ && fragments_.back().extent.memory == nullptr && size_ % page_bytes() != 0)
    write_pages(fragments_.back(), {}, true);
  checksum_.reset();
}

void SpillBuffer::read(std::uint64_t offset, std::span<char> destination) const {
  for (std::size_t i = find_fragment(offset); !destination.empty(); ++i) {
    const std::size_t fragment_offset = offset - fragments_[i].begin;
    const std::span<char> slice = destination.first(
        std::min<std::uint64_t>(destination.size(), get_fragment_end(i) - offset));
    if (fragments_[i].extent.memory != nullptr) {
      std::copy_n(fragments_[i].extent.memory + fragment_offset, slice.size(), slice.data());
    } else {
      read_pages(i, fragment_offset, slice);
    }
    offset += slice.size();
    destination = destination.subspan(slice.size());
  }
}

std::string_view SpillBuffer::in_memory(std::uint64_t offset) const {
  const std::size_t i = find_fragment(offset);
  if (fragments_[i].extent.memory == nullptr) return {};
  return {fragments_[i].extent.memory + (offset - fragments_[i].begin),
          get_fragment_end(i) - offset};
}

void SpillBuffer::release(std::uint64_t begin, std::uint64_t end) {
  for (std::size_t i = find_fragment(begin); begin < end; ++i) {
    const std::uint64_t count = std::min(end, get_fragment_end(i)) - begin;
    fragments_[i].live_bytes -= count;
    if (fragments_[i].live_bytes == 0) pool_.free(fragments_[i].extent);
    begin += count;
  }
}

std::size_t SpillBuffer::find_fragment(std::uint64_t offset) const {
  const auto next_fragment = std::ranges::upper_bound(fragments_, offset, {}, &Fragment::begin);
  return static_cast<std::size_t>(next_fragment - fragments_.begin()) - 1;
}

std::uint64_t SpillBuffer::get_fragment_end(std::size_t fragment_index) const {
  return fragment_index + 1 < fragments_.size() ? fragments_[fragment_index + 1].begin : size_;
}

void SpillBuffer::write_pages(const Fragment& fragment, std::string_view bytes, bool is_end) {
  if (!checksum_) checksum_ = std::make_unique<Checksum>();
  const std::size_t page_size = page_bytes();
  const bool is_last =
      is_end || fragment.live_bytes + bytes.size() == pool_.get_capacity(fragment.extent);
  Buffer& staging = pool_.staging_;
  staging.clear();
  const auto finish_page = [&] { staging.append(as_bytes_view(checksum_->finish())); };
  for (std::size_t filled_bytes = fragment.live_bytes; !bytes.empty();) {
    const std::string_view slice = bytes.substr(0, page_size - filled_bytes % page_size);
    XXH3_64bits_update(&checksum_->state, slice.data(), slice.size());
    staging.append(slice);
    bytes.remove_prefix(slice.size());
    filled_bytes += slice.size();
    if (filled_bytes % page_size == 0) finish_page();
  }
  if (is_end) finish_page();
  pool_.file_->file().write_at(fragment.extent.file_offset + fragment.live_bytes +
                                   fragment.live_bytes / page_size * checksum_size,
                               staging.view());
  pool_.spilled_bytes_ += staging.size();
  if (is_last) pool_.file_->finish(fragment.extent.file_offset);
}

void SpillBuffer::read_pages(std::size_t fragment_index, std::size_t offset,
                             std::span<char> destination) const {
  const std::size_t page_size = page_bytes();
  const std::size_t first_page = offset / page_size;
  const std::size_t count = (offset + destination.size() - 1) / page_size - first_page + 1;
  // The buffer's last page may be short.
  std::size_t remaining_bytes = std::min<std::uint64_t>(
      count * page_size,
      get_fragment_end(fragment_index) - fragments_[fragment_index].begin - first_page * page_size);
  const std::size_t stored_bytes = remaining_bytes + count * checksum_size;
  pool_.staging_.clear();
  char* const pages = pool_.staging_.prepare_append(stored_bytes);
  pool_.file_->file().read_at(
      fragments_[fragment_index].extent.file_offset + first_page * (page_size + checksum_size),
      {pages, stored_bytes});

  std::size_t skipped_bytes = offset % page_size;
  for (const char* source = pages; !destination.empty(); source += page_size + checksum_size) {
    const std::string_view bytes(source, std::min(page_size, remaining_bytes));
    if (XXH3_64bits(bytes.data(), bytes.size()) != load<std::uint64_t>(source + bytes.size()))
      throw Error(std::format("{} is corrupt: spilled data fails its checksum",
                              pool_.file_->file().path()));
    destination = destination.subspan(
        bytes.copy(destination.data(), destination.size(), std::exchange(skipped_bytes, 0)));
    remaining_bytes -= bytes.size();
  }
}

}  // namespace millrace
