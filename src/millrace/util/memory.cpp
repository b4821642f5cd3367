#include "millrace/util/memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <format>
#include <memory>

#include "millrace/util/error.hpp"

namespace millrace {
namespace {

/// Unused bytes at the start of a mapping: is_short_loadable() rejects the first byte of a page.
constexpr std::size_t leading_gap = 64;

/// Buffers up to this size are on the heap, which avoids two system calls and a page fault.
constexpr std::size_t max_heap_size = 32_KiB;
constexpr std::size_t cache_line = 64;

[[noreturn]] void throw_out_of_memory(std::size_t size) {
  throw_errno("allocate", std::format("{} bytes", size));
}

}  // namespace

void move_bytes(char* destination, std::string_view source) {
  static const auto page_size = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  while (!source.empty()) {
    const auto address = std::bit_cast<std::uintptr_t>(source.data());
    const std::size_t count =
        source.copy(destination, huge_page_bytes - (address % huge_page_bytes));
    const std::size_t skipped = std::min(round_up(address, page_size) - address, count);
    madvise(const_cast<char*>(source.data()) + skipped, (count - skipped) / page_size * page_size,
            MADV_DONTNEED);
    destination += count;
    source.remove_prefix(count);
  }
}

AlignedBuffer::~AlignedBuffer() {
  if (size_ <= max_heap_size) {
    std::free(data_);
  } else {
    munmap(data() - leading_gap, leading_gap + size_ + padding);
  }
}

std::span<char> AlignedBuffer::reserve_huge_pages(std::size_t size) {
  reserve(size + huge_page_bytes);
  void* begin = data_;
  std::size_t available_bytes = size_;
  std::align(huge_page_bytes, size, begin, available_bytes);
  return {static_cast<char*>(begin), available_bytes};
}

void AlignedBuffer::discard() const {
  if (size_ <= max_heap_size) {
    std::fill_n(data(), size_, 0);
  } else {
    madvise(data() - leading_gap, leading_gap + size_ + padding, MADV_DONTNEED);
  }
}

void AlignedBuffer::grow(std::size_t size) {
  size = std::max(size, size_ + size_ / 2);
  if (size_ > max_heap_size) return remap(size);
  AlignedBuffer larger;
  if (size > max_heap_size) {
    larger.remap(size);
  } else {
    size = round_up(size, cache_line);
    larger.data_ = std::aligned_alloc(cache_line, size + padding);
    if (larger.data_ == nullptr) throw_out_of_memory(size);
    std::fill_n(larger.data(), size + padding, 0);
    larger.size_ = size;
  }
  std::copy_n(data(), size_, larger.data());
  *this = std::move(larger);
}

void AlignedBuffer::remap(std::size_t size) {
  const std::size_t required_bytes = leading_gap + size + padding;
  const std::size_t mapped_bytes = round_up(
      required_bytes, required_bytes >= huge_page_bytes ? huge_page_bytes : small_page_bytes);
  void* const start = data_ == nullptr ? mmap(nullptr, mapped_bytes, PROT_READ | PROT_WRITE,
                                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                                       : mremap(data() - leading_gap, leading_gap + size_ + padding,
                                                mapped_bytes, MREMAP_MAYMOVE);
  if (start == MAP_FAILED) throw_out_of_memory(mapped_bytes);
  if (mapped_bytes >= huge_page_bytes) madvise(start, mapped_bytes, MADV_HUGEPAGE);
  data_ = static_cast<char*>(start) + leading_gap;
  size_ = mapped_bytes - leading_gap - padding;
}

void Arena::start_chunk(std::size_t size) {
  if (chunks_in_use_ == chunks_.size()) chunks_.emplace_back();
  // Otherwise each idle chunk could retain the pages of an earlier large allocation.
  if (size > large_record_bytes) chunks_.resize(chunks_in_use_ + 1);
  AlignedBuffer& chunk = chunks_[chunks_in_use_++];
  chunk.reserve(std::max(
      size + 1, std::clamp(std::bit_ceil(used_bytes_), 2_KiB, 32_MiB) - leading_gap - padding));
  next_ = chunk.data();
  available_bytes_ = chunk.size();
}

}  // namespace millrace
