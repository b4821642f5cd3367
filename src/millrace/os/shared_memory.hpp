// Memory that the processes of one node share.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/os/file.hpp"

namespace millrace {

/// Moves the complete huge pages within `bytes`, a range of a SharedMemory, to huge pages, and
/// returns `bytes`. With small pages, each cache miss in a hash table is also a TLB miss. It is
/// cheapest before the range is written.
std::string_view collapse_to_huge_pages(std::span<char> bytes);

/// An anonymous memory-backed file that the processes of a node map. It is independent of the size
/// of /dev/shm, and is freed when the last process exits.
///
///   | contents | header, segment | header, segment | ...        each starts on a page boundary
///
/// The contents are written once. A segment is data derived from them, such as a hash table, which
/// is built by the first process that requests it.
class SharedMemory {
 public:
  /// Identifies the memory to another process on the same node.
  struct Handle {
    std::string path;
    std::uint64_t inode = 0;
  };

  /// Writes a new segment.
  class SegmentBuilder {
   public:
    SegmentBuilder(SharedMemory& memory, std::uint64_t begin) : memory_(memory), begin_(begin) {}

    std::uint64_t size() const { return size_; }
    void append(std::string_view bytes);
    /// Appends `zero_count` zero bytes and returns the complete, writable segment. No call may
    /// follow.
    std::span<char> finish(std::uint64_t zero_count);

   private:
    friend class SharedMemory;
    SharedMemory& memory_;
    std::uint64_t begin_;
    std::uint64_t size_ = 0;
    std::span<char> segment_;
  };

  SharedMemory();
  /// Returns nullopt if `handle` is inaccessible to this process, as from another container.
  static std::optional<SharedMemory> attach(const Handle& handle);

  SharedMemory(SharedMemory&&) = default;
  SharedMemory& operator=(SharedMemory&&) = delete;
  ~SharedMemory();

  Handle handle() const;
  /// The file to which the contents are written.
  const File& file() const { return file_; }

  /// Sets the size of the contents. One process calls it, before any calls map_contents().
  void reserve(std::uint64_t size) const;
  /// Returns the contents, padded and valid for the lifetime of this object.
  std::span<char> map_contents(std::uint64_t size);

  /// Returns the segment named `id`, padded and valid for the lifetime of this object, and calls
  /// `build` if it does not exist. Calls `poll` repeatedly while another process builds a segment.
  std::string_view get_or_build_segment(std::string_view id,
                                        const std::function<void(SegmentBuilder&)>& build,
                                        const std::function<void()>& poll);

 private:
  explicit SharedMemory(File file) : file_(std::move(file)) {}
  std::span<char> map(std::uint64_t offset, std::uint64_t size);

  File file_;
  std::uint64_t first_segment_offset_ = 0;
  std::vector<std::span<char>> mappings_;
};

}  // namespace millrace
