// A temporary file that is allocated in fixed-size extents.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "millrace/os/file.hpp"

namespace millrace {

/// An extent is identified by its offset. The first `cached_bytes` stay in the page cache, so that
/// a small spill needs no disk I/O. Later extents are written back and evicted promptly, so that
/// they do not displace the input from the cache.
class SpillFile {
 public:
  SpillFile(File file, std::size_t extent_bytes, std::uint64_t cached_bytes);

  const File& file() const { return file_; }

  std::uint64_t allocate();
  /// Declares that `extent` is completely written.
  void finish(std::uint64_t extent);
  void free(std::uint64_t extent);

 private:
  File file_;
  std::size_t extent_bytes_;
  std::uint64_t cached_bytes_;
  std::uint64_t size_ = 0;
  std::vector<std::uint64_t> free_extents_;
  /// Extents whose write-back has started, oldest first.
  std::deque<std::uint64_t> write_back_queue_;
};

}  // namespace millrace
