// Asynchronous sequential writes with O_DIRECT.
#pragma once

#include <aio.h>

#include <array>
#include <cstdint>
#include <memory>
#include <string_view>

#include "millrace/os/file.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Double-buffers bytes into blocks and writes each with POSIX AIO while the next one fills.
/// Bypassing the page cache saves about a sixth of the CPU time of a sort. The C library implements
/// AIO with a thread.
class DirectWriter {
 public:
  static constexpr std::size_t block_bytes = huge_page_bytes;

  /// Returns a writer that starts at `offset`, a multiple of block_bytes, and borrows `file`.
  /// Returns null unless `file` is on ext4 or XFS: a network file system needs the page cache to
  /// keep many requests in flight.
  static std::unique_ptr<DirectWriter> open(const File& file, std::uint64_t offset);

  DirectWriter(const File& file, File direct_file, std::uint64_t offset);
  DirectWriter(const DirectWriter&) = delete;
  DirectWriter& operator=(const DirectWriter&) = delete;
  ~DirectWriter();

  void write(std::string_view bytes);
  /// Blocks until all bytes are written to the file. No call may follow.
  void flush();

 private:
  struct Block {
    char* bytes = nullptr;
    std::unique_ptr<aiocb> request = std::make_unique<aiocb>();
    bool is_in_flight = false;
  };

  Block& get_current_block() { return blocks_[offset_ / block_bytes % blocks_.size()]; }
  void submit_write(Block& block, std::uint64_t offset);
  /// Returns whether all of the block has been written.
  static bool wait_for_write(Block& block);
  void complete_write(Block& block);

  const File& file_;
  File direct_file_;
  std::uint64_t offset_;
  AlignedBuffer memory_;
  std::array<Block, 2> blocks_;
};

}  // namespace millrace
