#include "millrace/storage/spill_file.hpp"

namespace millrace {
namespace {

/// An extent is evicted after this many further bytes are written. A fast disk has completed its
/// write-back by then; with a slow disk its pages are still dirty and stay cached.
constexpr std::size_t eviction_delay_bytes = 32_MiB;

}  // namespace

// Extents are page-aligned, because the kernel cannot evict a page that two extents share.
SpillFile::SpillFile(File file, std::size_t extent_bytes, std::uint64_t cached_bytes)
    : file_(std::move(file)),
      extent_bytes_(round_up(extent_bytes, small_page_bytes)),
      cached_bytes_(cached_bytes) {}

std::uint64_t SpillFile::allocate() {
  if (free_extents_.empty()) return std::exchange(size_, size_ + extent_bytes_);
  const std::uint64_t extent = free_extents_.back();
  free_extents_.pop_back();
  return extent;
}

void SpillFile::finish(std::uint64_t extent) {
  if (extent < cached_bytes_) return;
  file_.start_write_back(extent, extent_bytes_);
  write_back_queue_.push_back(extent);
  if (write_back_queue_.size() * extent_bytes_ <= eviction_delay_bytes) return;
  file_.release(write_back_queue_.front(), extent_bytes_);
  write_back_queue_.pop_front();
}

void SpillFile::free(std::uint64_t extent) {
  if (extent >= cached_bytes_) file_.release(extent, extent_bytes_);
  free_extents_.push_back(extent);
}

}  // namespace millrace
