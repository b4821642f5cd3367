#include "millrace/io/codec_detection.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <format>
#include <memory>

#include "millrace/io/decoders.hpp"
#include "millrace/util/error.hpp"

namespace millrace {
namespace {

using namespace std::string_view_literals;

/// A crafted file can decompress to itself.
constexpr int max_layer_count = 4;

struct Encoding {
  /// `?` matches any byte.
  std::string_view signature;
  std::string_view name;
  std::unique_ptr<StreamDecoder> (*make_decoder)();
};

constexpr std::array<Encoding, 10> encodings{{
    {"\x1F\x8B", "gzip", make_gzip_decoder},
    {"\x28\xB5\x2F\xFD", "zstd", make_zstd_decoder},
    {"?\x2A\x4D\x18", "zstd", make_zstd_decoder},  // A skippable frame, as pzstd writes first.
    {"BZh?1AY&SY", "bzip2", make_bzip2_decoder},
    {"BZh?\x17\x72\x45\x38\x50\x90", "bzip2", make_bzip2_decoder},  // Empty.
    {"\xFD\x37zXZ", "xz", make_xz_decoder},
    {"\xFF\xFE\0\0"sv, "UTF-32", [] { return make_iconv_decoder("UTF-32LE"); }},
    {"\0\0\xFE\xFF"sv, "UTF-32", [] { return make_iconv_decoder("UTF-32BE"); }},
    {"\xFF\xFE", "UTF-16", [] { return make_iconv_decoder("UTF-16LE"); }},
    {"\xFE\xFF", "UTF-16", [] { return make_iconv_decoder("UTF-16BE"); }},
}};

const Encoding* detect_encoding(std::string_view prefix) {
  const auto* const found = std::ranges::find_if(encodings, [&](const Encoding& encoding) {
    return std::ranges::equal(
        encoding.signature, prefix.substr(0, encoding.signature.size()),
        [](char expected, char byte) { return expected == '?' || expected == byte; });
  });
  if (found != encodings.end()) return found;
  // These two have no fixed signature. Hadoop's `.deflate` files are zlib streams.
  static constexpr Encoding zlib{"", "zlib", make_zlib_decoder};
  static constexpr Encoding lzma{"", "lzma", make_lzma_decoder};
  prefix = prefix.substr(0, signature_size);
  if (is_zlib_stream(prefix)) return &zlib;
  return is_lzma_stream(prefix) ? &lzma : nullptr;
}

const Encoding* find_encoding_by_extension(std::string_view path) {
  static constexpr std::array<Encoding, 4> by_extension{{{".gz", "gzip", make_gzip_decoder},
                                                         {".bz2", "bzip2", make_bzip2_decoder},
                                                         {".zst", "zstd", make_zstd_decoder},
                                                         {".deflate", "zlib", make_zlib_decoder}}};
  std::string extension(path.substr(std::min(path.rfind('.'), path.size())));
  for (char& letter : extension) letter = static_cast<char>(std::tolower(letter & 0xFF));
  const auto* const found = std::ranges::find(by_extension, extension, &Encoding::signature);
  return found == by_extension.end() ? nullptr : found;
}

/// Decodes one layer of encoding.
class DecodingLayer {
 public:
  DecodingLayer(Stream input, const Encoding& encoding, std::string_view file)
      : input_(std::move(input)),
        decoder_(encoding.make_decoder()),
        context_(std::format("cannot read {} as {}", file, encoding.name)) {}

  std::size_t read(std::span<char> buffer) {
    if (overflow_.empty() && buffer.size() >= StreamDecoder::min_output_size)
      return decode_into(buffer);
    if (overflow_.empty()) {
      overflow_.resize(StreamDecoder::min_output_size);
      overflow_.resize(decode_into(overflow_));
    }
    const std::size_t count = overflow_.copy(buffer.data(), buffer.size());
    overflow_.erase(0, count);
    return count;
  }

 private:
  std::size_t decode_into(std::span<char> buffer) {
    std::span<char> unfilled = buffer;
    while (unfilled.size() == buffer.size()) {
      if (input_.get_buffered().size() < signature_size) input_.peek(Stream::block_size);
      std::string_view unconsumed = input_.get_buffered();
      const bool may_end = run_decoder(unconsumed, unfilled);
      const std::size_t consumed_size = input_.get_buffered().size() - unconsumed.size();
      if (consumed_size == 0 && unfilled.size() == buffer.size()) {
        if (may_end) break;
        throw Error(context_ + ": it is truncated");
      }
      input_.skip(consumed_size);
    }
    return buffer.size() - unfilled.size();
  }

  bool run_decoder(std::string_view& input, std::span<char>& output) {
    try {
      return decoder_->decode_bytes(input, output);
    } catch (const Error& error) {
      throw Error(std::format("{}: {}", context_, error.what()));
    }
  }

  Stream input_;
  std::unique_ptr<StreamDecoder> decoder_;
  std::string context_;
  /// Decoded bytes that did not fit into the caller's buffer.
  std::string overflow_;
};

Stream wrap_in_decoder(Stream stream, const Encoding& encoding, std::string_view file) {
  const auto layer = std::make_shared<DecodingLayer>(std::move(stream), encoding, file);
  return Stream([layer](std::span<char> buffer) { return layer->read(buffer); });
}

}  // namespace

bool has_compressed_extension(std::string_view path) {
  return find_encoding_by_extension(path) != nullptr;
}

bool is_encoded(std::string_view prefix) { return detect_encoding(prefix) != nullptr; }

bool is_encoded(const ByteSource& source) {
  return is_encoded(Stream(source).peek(signature_size));
}

Stream open_decoded(const ByteSource& source, CodecDetection detection) {
  Stream stream(source);
  if (detection == CodecDetection::by_name) {
    const Encoding* const encoding = find_encoding_by_extension(source.name);
    return encoding != nullptr ? wrap_in_decoder(std::move(stream), *encoding, source.name)
                               : stream;
  }
  for (int layer_count = 0; const Encoding* encoding = detect_encoding(stream.peek(signature_size));
       ++layer_count) {
    if (layer_count == max_layer_count)
      throw Error(std::format("{} has more than {} nested layers of compression", source.name,
                              max_layer_count));
    stream = wrap_in_decoder(std::move(stream), *encoding, source.name);
  }
  return stream;
}

}  // namespace millrace
