// Sequential file output with incremental write-back.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "millrace/os/direct_writer.hpp"
#include "millrace/os/file.hpp"

namespace millrace {

/// Writes a byte range of a file sequentially and starts write-back as it proceeds, so that
/// finish() is fast and the output does not fill the page cache.
class DurableWriter {
 public:
  /// A DirectWriter is used only if `may_start_threads` is true.
  DurableWriter(const std::string& path, std::uint64_t offset, bool may_start_threads)
      : file_(File::open_for_writing(path)),
        may_start_threads_(may_start_threads),
        offset_(offset),
        write_back_offset_(offset),
        evicted_offset_(offset) {}
  DurableWriter(const DurableWriter&) = delete;
  DurableWriter& operator=(const DurableWriter&) = delete;

  void write(std::string_view bytes);
  /// Blocks until all bytes written so far are durable and readable. Further writes may follow.
  void finish();

 private:
  /// Starts write-back of the new bytes, and evicts older ones from the page cache.
  void start_write_back();

  File file_;
  bool may_start_threads_;
  std::uint64_t offset_;
  std::uint64_t write_back_offset_;
  std::uint64_t evicted_offset_;
  /// Created at the first block boundary, so a small file does not allocate one.
  std::unique_ptr<DirectWriter> direct_writer_;
};

}  // namespace millrace
