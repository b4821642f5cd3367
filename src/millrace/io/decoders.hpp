// A common interface to the decompression and transcoding libraries.
#pragma once

#include <memory>
#include <span>
#include <string_view>

namespace millrace {

class StreamDecoder {
 public:
  /// The minimum size of `output` in decode_bytes(): that of the longest UTF-8 character.
  static constexpr std::size_t min_output_size = 4;

  StreamDecoder() = default;
  StreamDecoder(const StreamDecoder&) = delete;
  StreamDecoder& operator=(const StreamDecoder&) = delete;
  virtual ~StreamDecoder() = default;

  /// Decodes a prefix of `input` into a prefix of `output`, and removes both prefixes. Returns
  /// whether the stream may end here; any further input starts the next member. For corrupt data it
  /// throws an Error whose message has no file name.
  virtual bool decode_bytes(std::string_view& input, std::span<char>& output) = 0;
};

std::unique_ptr<StreamDecoder> make_gzip_decoder();
std::unique_ptr<StreamDecoder> make_zlib_decoder();
std::unique_ptr<StreamDecoder> make_zstd_decoder();
std::unique_ptr<StreamDecoder> make_bzip2_decoder();
std::unique_ptr<StreamDecoder> make_xz_decoder();
std::unique_ptr<StreamDecoder> make_lzma_decoder();
/// Converts to UTF-8 from `encoding`, which is an iconv name.
std::unique_ptr<StreamDecoder> make_iconv_decoder(const char* encoding);

}  // namespace millrace
