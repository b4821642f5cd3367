#include "millrace/formats/compressor.hpp"

#include <bzlib.h>
#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <array>
#include <bit>
#include <new>

#include "millrace/util/error.hpp"

namespace millrace {

std::optional<Compression> parse_compression(std::string_view name) {
  if (name.starts_with('.')) name.remove_prefix(1);
  if (name == "gz" || name == "gzip") return Compression::gzip;
  if (name == "zst" || name == "zstd") return Compression::zstd;
  return std::nullopt;
}

std::string_view get_extension(Compression compression) {
  constexpr std::array extensions{"", ".gz", ".zst", ".bz2", ".deflate"};
  return extensions.at(static_cast<std::size_t>(compression));
}

std::string_view Compressor::compress_block(std::string_view bytes) {
  if (compression_ == Compression::none) return bytes;
  output_.clear();
  do {
    const std::string_view slice = bytes.substr(0, 16_MiB);
    if (compression_ == Compression::zstd) {
      append_zstd_frame(slice);
    } else if (compression_ == Compression::bzip2) {
      append_bzip2_member(slice);
    } else {
      append_deflate_block(slice);
    }
    bytes.remove_prefix(slice.size());
  } while (!bytes.empty());
  return output_.view();
}

std::string_view Compressor::finish_stream() {
  output_.clear();
  if (!checksum_) return {};
  output_.append({"\3\0", 2});  // An empty final block.
  output_.append(as_bytes_view(std::byteswap(*checksum_)));
  checksum_.reset();
  return output_.view();
}

void Compressor::append_deflate_block(std::string_view bytes) {
  const bool is_gzip = compression_ == Compression::gzip;
  if (!is_gzip) {
    if (!checksum_) output_.append("\x78\x9C");
    checksum_ = isal_adler32(checksum_.value_or(1),
                             std::bit_cast<const unsigned char*>(bytes.data()), bytes.size());
    if (bytes.empty()) return;
  }
  const std::size_t capacity = bytes.size() + bytes.size() / 8 + 1_KiB;
  isal_zstream stream;
  isal_deflate_stateless_init(&stream);
  stream.gzip_flag = is_gzip ? IGZIP_GZIP : IGZIP_DEFLATE;
  stream.flush = is_gzip ? NO_FLUSH : FULL_FLUSH;
  stream.end_of_stream = is_gzip ? 1 : 0;
  stream.level = 2;
  stream.level_buf_size = ISAL_DEF_LVL2_DEFAULT;
  stream.level_buf = gzip_tables_.reserve_for<std::uint8_t>(stream.level_buf_size);
  stream.next_in = std::bit_cast<std::uint8_t*>(bytes.data());
  stream.avail_in = static_cast<std::uint32_t>(bytes.size());
  stream.next_out = std::bit_cast<std::uint8_t*>(output_.prepare_append(capacity));
  stream.avail_out = static_cast<std::uint32_t>(capacity);
  if (isal_deflate_stateless(&stream) != COMP_OK) throw Error("cannot compress the output");
  output_.commit_append(std::bit_cast<char*>(stream.next_out));
}

void Compressor::append_bzip2_member(std::string_view bytes) {
  auto size = static_cast<unsigned>(bytes.size() + bytes.size() / 64 + 1_KiB);
  char* const destination = output_.prepare_append(size);
  char* const source = bytes.empty() ? destination : std::bit_cast<char*>(bytes.data());
  if (BZ2_bzBuffToBuffCompress(destination, &size, source, static_cast<unsigned>(bytes.size()), 9,
                               0, 0) != 0)
    throw Error("cannot compress the output");
  output_.commit_append(destination + size);
}

void Compressor::append_zstd_frame(std::string_view bytes) {
  if (!zstd_context_) zstd_context_.reset(ZSTD_createCCtx(), ZSTD_freeCCtx);
  if (!zstd_context_) throw std::bad_alloc();
  // The default level takes more than twice as long, and would dominate most jobs.
  ZSTD_CCtx_setParameter(zstd_context_.get(), ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(zstd_context_.get(), ZSTD_c_checksumFlag, 1);
  const std::size_t capacity = ZSTD_compressBound(bytes.size());
  char* const destination = output_.prepare_append(capacity);
  const std::size_t size =
      ZSTD_compress2(zstd_context_.get(), destination, capacity, bytes.data(), bytes.size());
  if (ZSTD_isError(size) != 0) throw Error("cannot compress the output");
  output_.commit_append(destination + size);
}

}  // namespace millrace
