#include "millrace/io/binary_formats.hpp"

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>

#include "millrace/io/decoders.hpp"
#include "millrace/util/bytes.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

using namespace std::string_view_literals;

/// Whether `bytes` has a control character that text does not use. Text has whitespace, escape
/// sequences, ASCII's four separators and Hive's delimiters 1 to 3.
bool has_binary_bytes(std::string_view bytes) {
  return std::ranges::any_of(bytes, [](unsigned char byte) {
    return byte == 0 || (byte >= 0x04 && byte <= 0x08) || (byte >= 0x0E && byte <= 0x1A);
  });
}

/// The last character of `bytes` may be incomplete.
bool is_utf8_prefix(std::string_view bytes) {
  const auto* const data = std::bit_cast<const std::uint8_t*>(bytes.data());
  const auto size = static_cast<std::int32_t>(bytes.size());
  UChar32 code_point = 0;
  for (std::int32_t offset = 0; code_point >= 0 && offset + U8_MAX_LENGTH <= size;)
    U8_NEXT(data, offset, size, code_point);
  return code_point >= 0;
}

enum class InflateResult : std::uint8_t { complete, incomplete, invalid };

InflateResult try_inflate(std::string_view input) {
  const auto decoder = make_zlib_decoder();
  std::array<char, 4096> buffer{};
  try {
    while (true) {
      std::span<char> output = buffer;
      if (decoder->decode_bytes(input, output)) return InflateResult::complete;
      if (!output.empty()) return InflateResult::incomplete;
    }
  } catch (const Error&) {
    return InflateResult::invalid;
  }
}

/// Hadoop's Snappy codec writes no magic number, but states the uncompressed size twice:
///   | block size | compressed size of the first chunk | its uncompressed size | data |
/// The first two are 32-bit big-endian integers, and the third is a varint.
bool is_hadoop_snappy_stream(std::string_view prefix) {
  if (prefix.size() <= 8) return false;
  const std::uint64_t block_size = std::byteswap(load<std::uint32_t>(prefix.data()));
  const std::uint64_t compressed_size = std::byteswap(load<std::uint32_t>(&prefix[4]));
  std::uint64_t chunk_size = 0;
  for (unsigned shift = 0; const unsigned char byte : prefix.substr(8, 4)) {
    chunk_size |= std::uint64_t{byte & 0x7FU} << std::exchange(shift, shift + 7);
    if (byte < 0x80) break;
  }
  // A block that exceeds the codec's default buffer is divided into chunks of this size.
  constexpr std::uint64_t max_chunk_size = 218'422;
  const bool sizes_match =
      chunk_size == block_size || (chunk_size == max_chunk_size && block_size > chunk_size);
  return sizes_match && chunk_size != 0 && compressed_size != 0 &&
         compressed_size <= chunk_size + (chunk_size / 6) + 32 && has_binary_bytes(prefix);
}

struct MagicNumber {
  std::string_view bytes;
  std::string_view description;
  /// Text can begin with `bytes`, so has_binary_bytes() must hold too.
  bool is_ambiguous = false;
  std::size_t offset = 0;
};

constexpr auto tar_description = "is a tar archive; extract it, or cache it with --archive"sv;
constexpr auto lz4_description = "is compressed with LZ4; decompress it first"sv;
constexpr auto snappy_description = "is compressed with Snappy; decompress it first"sv;
constexpr auto lzo_description = "is compressed with LZO; decompress it first"sv;
constexpr auto avro_description = "is an Avro file, not text"sv;

constexpr auto magic_numbers = std::to_array<MagicNumber>({
    {"PK\x03\x04", "is a zip archive or a spreadsheet; extract it, or save it as text"},
    {"\xD0\xCF\x11\xE0\xA1\xB1", "is an Office document; save it as text"},
    {"7z\xBC\xAF\x27\x1C", "is a 7z archive; extract it first"},
    {"Rar!\x1A\x07", "is a RAR archive; extract it first"},
    {.bytes = "ustar\0"sv, .description = tar_description, .offset = 257},
    {.bytes = "ustar  \0"sv, .description = tar_description, .offset = 257},
    {"\x04\x22\x4D\x18", lz4_description},
    {"\x02\x21\x4C\x18", lz4_description},
    {"\xFF\x06\0\0sNaPpY"sv, snappy_description},
    {"\x82SNAPPY\0"sv, snappy_description},
    {"\x89LZO\0\r\n"sv, lzo_description},
    {"LZIP\x01", "is compressed with lzip; decompress it first", true},
    {"\x1F\x9D", "is compressed with compress(1); decompress it first"},
    {"PAR1\x15", "is a Parquet file, not text"},
    {"SEQ\x05", "is a Hadoop SequenceFile, not text"},
    {"SEQ\x06", "is a Hadoop SequenceFile, not text"},
    {"RCF\x01", "is a Hive RCFile, not text", true},
    {"Obj\x01", avro_description, true},
    {"ORC", "is an ORC file, not text", true},
    {"ARROW1\0\0"sv, "is an Arrow IPC file, not text"},
    {"\x93NUMPY", "is a NumPy array, not text"},
    {"SQLite format 3\0"sv, "is an SQLite database, not text"},
    {"CDF\x01", "is a classic netCDF file, not text", true},
    {"CDF\x02", "is a classic netCDF file, not text", true},
    {"BAM\x01", "is a BAM file, not text", true},
});

}  // namespace

bool is_zlib_stream(std::string_view prefix) {
  if (prefix.size() < 2) return false;
  // RFC 1950: method 8, a window of at most 32 KiB, no preset dictionary, and a check value.
  const unsigned header = std::byteswap(load<std::uint16_t>(prefix.data()));
  if ((header & 0x8F20U) != 0x0800U || header % 31 != 0) return false;
  // The default header is not valid UTF-8. Others are: `x^`, `HK`, or `x` before Hive's delimiter.
  if (header == 0x789C) return true;
  const InflateResult result = try_inflate(prefix);
  if (result == InflateResult::complete) return true;
  if (result == InflateResult::invalid) return prefix.front() == 'x' && has_binary_bytes(prefix);
  if (has_binary_bytes(prefix)) return true;
  constexpr std::size_t min_conclusive_size = 16;
  if (prefix.size() < min_conclusive_size) return false;
  // A stored block contains plain text, but its length field has just passed a 16-bit check.
  const bool is_stored_block = (static_cast<unsigned char>(prefix[2]) & 0x06U) == 0;
  return is_stored_block || !is_utf8_prefix(prefix);
}

// | properties: 1 byte | dictionary size: 4 | uncompressed size: 8 | a zero byte, then data |
bool is_lzma_stream(std::string_view prefix) {
  if (prefix.size() < 14 || prefix[13] != '\0') return false;
  constexpr unsigned default_properties = 0x5D;
  constexpr unsigned max_properties = 224;
  const unsigned properties = static_cast<unsigned char>(prefix.front());
  const auto dictionary_size = load<std::uint32_t>(&prefix[1]);
  const auto uncompressed_size = load<std::uint64_t>(&prefix[5]);
  if (dictionary_size == 0 || dictionary_size % 2048 != 0) return false;
  if (uncompressed_size == UINT64_MAX) return properties != 0 && properties <= max_properties;
  return properties == default_properties && uncompressed_size < (std::uint64_t{1} << 40);
}

std::string_view describe_unsupported_format(std::string_view prefix, std::string_view path) {
  prefix = prefix.substr(0, signature_size);
  for (const MagicNumber& magic : magic_numbers) {
    if (magic.offset < prefix.size() && prefix.substr(magic.offset).starts_with(magic.bytes) &&
        (!magic.is_ambiguous || has_binary_bytes(prefix)))
      return magic.description;
  }
  if (prefix.starts_with("Obj\x01") && prefix.contains("avro.schema")) return avro_description;
  if (is_hadoop_snappy_stream(prefix)) return snappy_description;
  // Hadoop's other block codecs, raw Snappy and Brotli can be recognized only by the extension.
  static constexpr auto extensions = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{".snappy", snappy_description},
       {".lz4", lz4_description},
       {".lzo_deflate", lzo_description},
       {".br", "is compressed with Brotli; decompress it first"}});
  for (const auto& [extension, description] : extensions)
    if (path.ends_with(extension) && has_binary_bytes(prefix)) return description;
  return {};
}

}  // namespace millrace
