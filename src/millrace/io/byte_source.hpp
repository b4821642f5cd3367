// Random-access and sequential byte input, and its decompression.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "millrace/os/file.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

inline constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";

/// Random-access bytes in a file or in memory.
struct ByteSource {
  /// For messages.
  std::string name;
  std::uint64_t size = 0;
  std::function<void(std::uint64_t offset, std::span<char> buffer)> read_at;
};

/// Borrows `bytes`.
ByteSource make_memory_source(std::string name, std::string_view bytes);

/// Returns the first `size` bytes of `file`.
ByteSource make_file_source(File file, std::string name, std::uint64_t size);
ByteSource make_file_source(std::shared_ptr<const File> file, std::string name, std::uint64_t size);
ByteSource make_file_source(const std::string& path);

/// Sequential bytes with look-ahead.
class Stream {
 public:
  /// Fills a prefix of `buffer` and returns its size, which is 0 only at the end of the stream.
  using ReadCallback = std::function<std::size_t(std::span<char> buffer)>;

  static constexpr std::size_t block_size = 64_KiB;

  explicit Stream(ReadCallback read) : read_(std::move(read)) {}
  /// Borrows `source`.
  explicit Stream(const ByteSource& source, std::uint64_t offset = 0);

  /// Returns the offset of the next byte.
  std::uint64_t position() const { return position_; }

  /// Returns the number of bytes read, which is less than `buffer.size()` only at the end.
  std::size_t read(std::span<char> buffer);

  /// Returns at least the next `count` bytes, or all that remain. Valid until the next call.
  std::string_view peek(std::size_t count);
  /// Returns the bytes that peek() has buffered and that are not yet consumed.
  std::string_view get_buffered() const { return std::string_view(buffer_).substr(consumed_size_); }

  /// Consumes `count` bytes, or all that remain.
  void skip(std::uint64_t count);

 private:
  std::size_t read_unbuffered(std::span<char> buffer);

  ReadCallback read_;
  std::string buffer_;
  std::size_t consumed_size_ = 0;
  std::uint64_t position_ = 0;
};

enum class CodecDetection {
  /// By magic number. It detects compression, UTF-16 and UTF-32, and nested layers of them.
  by_content,
  /// As in Hadoop: one layer of compression if has_compressed_extension(), and otherwise none.
  by_name,
};

/// Whether `path` ends in `.gz`, `.bz2`, `.zst` or `.deflate`, in any letter case.
bool has_compressed_extension(std::string_view path);

/// Returns the decoded bytes of `source`, which is borrowed. Reading truncated or corrupt data
/// throws.
Stream open_decoded(const ByteSource& source,
                    CodecDetection detection = CodecDetection::by_content);

}  // namespace millrace
