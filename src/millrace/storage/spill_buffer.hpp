// Append-only byte buffers that spill from memory to a checksummed file.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/storage/scratch_space.hpp"
#include "millrace/storage/slab_allocator.hpp"
#include "millrace/storage/spill_file.hpp"
#include "millrace/util/memory.hpp"
#include "millrace/util/tuning.hpp"

namespace millrace {

/// Allocates the extents of a rank's SpillBuffers: from memory up to a limit, and then from one
/// spill file. Freed extents are reused. It must outlive its buffers.
class SpillBufferPool {
 public:
  SpillBufferPool(ScratchSpace scratch, const Tuning& tuning)
      : scratch_(std::move(scratch)),
        page_bytes_(tuning.block_bytes),
        cached_bytes_(tuning.spill_cache_bytes) {}

  void set_memory_limit(std::size_t bytes) { memory_limit_ = bytes; }
  /// A page is the unit that one checksum covers.
  std::size_t page_bytes() const { return page_bytes_; }
  /// The cumulative number of bytes written to the spill file.
  std::uint64_t spilled_bytes() const { return spilled_bytes_; }

 private:
  friend class SpillBuffer;

  /// Consecutive pages in memory or, if `memory` is null, in the spill file.
  struct Extent {
    char* memory = nullptr;
    std::uint64_t file_offset = 0;
  };

  Extent allocate();
  void free(Extent extent);
  std::size_t get_capacity(Extent extent) const;

  ScratchSpace scratch_;
  std::size_t page_bytes_;
  std::size_t cached_bytes_;
  std::size_t memory_limit_ = SIZE_MAX;
  SlabAllocator memory_;
  std::optional<SpillFile> file_;
  std::uint64_t spilled_bytes_ = 0;
  std::vector<Extent> free_memory_;
  /// The I/O buffer for pages and their checksums.
  Buffer staging_;
};

/// A byte sequence of any length that is written once, sealed, and then read at any offset.
/// In the spill file, each page is followed by its XXH3 checksum, which is checked before use.
class SpillBuffer {
 public:
  explicit SpillBuffer(SpillBufferPool& pool);
  SpillBuffer(const SpillBuffer&) = delete;
  SpillBuffer& operator=(const SpillBuffer&) = delete;
  ~SpillBuffer();

  std::uint64_t size() const { return size_; }
  std::size_t page_bytes() const { return pool_.page_bytes_; }
  /// Returns the bytes from `offset` to the end of their extent, padded and valid until they are
  /// released. The result is empty if that extent is in the spill file.
  std::string_view in_memory(std::uint64_t offset) const;

  void append(std::string_view bytes);
  void seal();

  void read(std::uint64_t offset, std::span<char> destination) const;

  /// Declares that [begin, end) will not be read again. No byte may be released twice.
  void release(std::uint64_t begin, std::uint64_t end);

 private:
  struct Fragment {
    std::uint64_t begin;
    SpillBufferPool::Extent extent;
    std::size_t live_bytes;
  };
  struct Checksum;

  std::size_t find_fragment(std::uint64_t offset) const;
  std::uint64_t get_fragment_end(std::size_t fragment_index) const;
  void write_pages(const Fragment& fragment, std::string_view bytes, bool is_end);
  void read_pages(std::size_t fragment_index, std::size_t offset,
                  std::span<char> destination) const;

  SpillBufferPool& pool_;
  std::vector<Fragment> fragments_;
  std::uint64_t size_ = 0;
  /// The running checksum of the page that is being written to the spill file.
  std::unique_ptr<Checksum> checksum_;
};

}  // namespace millrace
