// Compresses the blocks of a text output.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "millrace/formats/row_writer.hpp"
#include "millrace/util/memory.hpp"

struct ZSTD_CCtx_s;

namespace millrace {

/// Parses `gz`, `gzip`, `zst` or `zstd`, with an optional leading dot.
std::optional<Compression> parse_compression(std::string_view name);
/// Returns the file extension, such as `.gz`. It is empty for Compression::none.
std::string_view get_extension(Compression compression);

/// Compresses each block as an independent member or frame. These can be concatenated, so ranks
/// compress independently and a part file can end after any block. `deflate` is the exception: all
/// blocks up to finish_stream() form one zlib stream, because most readers stop after the first.
class Compressor {
 public:
  explicit Compressor(Compression compression) : compression_(compression) {}

  /// The result is valid until the next call.
  std::string_view compress_block(std::string_view bytes);

  /// Returns the trailer that must end the file, valid until the next call.
  std::string_view finish_stream();

 private:
  void append_deflate_block(std::string_view bytes);
  void append_bzip2_member(std::string_view bytes);
  void append_zstd_frame(std::string_view bytes);

  Compression compression_;
  Buffer output_;
  AlignedBuffer gzip_tables_;
  /// The Adler-32 checksum of the open zlib stream.
  std::optional<std::uint32_t> checksum_;
  std::shared_ptr<ZSTD_CCtx_s> zstd_context_;
};

}  // namespace millrace
