// Reads the lines of a byte range in blocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "millrace/formats/text/text_block.hpp"
#include "millrace/io/byte_source.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// It reuses one buffer. LF, CRLF and CR each terminate a line, and a byte-order mark is dropped.
/// An encoded file is decoded, and offsets refer to the decoded text. A file in a known binary
/// format is rejected.
class BlockReader {
 public:
  static constexpr std::size_t default_read_bytes = 64_KiB;

  explicit BlockReader(std::size_t read_bytes = default_read_bytes) : read_bytes_(read_bytes) {}
  /// With CodecDetection::by_name, no binary format is rejected.
  explicit BlockReader(CodecDetection detection) : detection_(detection) {}

  /// Selects the lines of `source`, which is borrowed, that start in [begin, end). An encoded
  /// source requires a `begin` of 0, and is read completely. In a quoted `dialect`, a line is a
  /// complete row, as in TextBlock, and the first must not start inside quotes.
  void open(const ByteSource& source, std::uint64_t begin, std::uint64_t end, Dialect dialect = {});
  void open(const ByteSource& source) { open(source, 0, source.size); }

  /// Until the next open(), passes the offset of a last line that ends inside quotes to `handler`
  /// and omits that line, instead of throwing.
  void set_truncation_handler(std::function<void(std::uint64_t)> handler) {
    truncation_handler_ = std::move(handler);
  }

  /// Discards the text before the line start `offset` without parsing it. Call it before next().
  void skip_to(std::uint64_t offset);

  /// Returns null after the last block. A block is valid until the next call.
  TextBlock* next();

  /// Returns the offset of the first line or, after the last block, of the line that follows it.
  std::uint64_t position() const { return std::min(offset_, size_); }
  /// Returns the size of the text. For an encoded source it is UINT64_MAX until the end is read.
  std::uint64_t size() const { return size_; }

 private:
  std::size_t read_complete_lines();
  std::size_t read_multiline_row();
  void read_more();
  void check_long_line();
  void discard_bytes(std::size_t count);
  void skip_signature(std::uint64_t begin);
  void skip_to_line_start();
  std::optional<std::size_t> find_line_end(std::size_t position) const;
  std::optional<std::size_t> find_block_size(std::size_t searched) const;

  std::size_t read_bytes_ = default_read_bytes;
  CodecDetection detection_ = CodecDetection::by_content;
  const ByteSource* source_ = nullptr;
  Dialect dialect_;
  std::function<void(std::uint64_t)> truncation_handler_;
  std::optional<Stream> decoded_;
  /// Finds the end of a very long line without buffering it.
  std::optional<Stream> lookahead_stream_;
  std::uint64_t size_ = 0;
  Buffer buffer_;
  TextBlock block_;
  /// The offset of `buffer_` in the text.
  std::uint64_t offset_ = 0;
  std::uint64_t end_ = 0;
  std::size_t block_bytes_ = 0;
};

/// Returns "NAME, line N" for the line at `offset`. It reads all preceding text, so use it only for
/// errors.
std::string describe_line(const ByteSource& source, std::uint64_t offset);

/// Throws an Error with describe_line() and `reason`.
[[noreturn]] void reject_line(const ByteSource& source, std::uint64_t offset,
                              std::string_view reason);

}  // namespace millrace
