#include "millrace/io/decoders.hpp"

#include <bzlib.h>
#include <iconv.h>
#include <isa-l/igzip_lib.h>
#include <lzma.h>
#include <zstd.h>
#include <zstd_errors.h>

#include <algorithm>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <new>
#include <utility>

#include "millrace/util/error.hpp"
#include "millrace/util/limits.hpp"

namespace millrace {
namespace {

constexpr const char* corrupt_message = "it is corrupt";
constexpr const char* window_limit_message =
    "it was compressed with a window over the limit of 128 MiB";

/// Invokes `call` with `state`, which has z_stream's four buffer members, set to the buffers.
template <class State, class Call>
auto run_stream(State& state, std::string_view& input, std::span<char>& output, Call call) {
  state.next_in = std::bit_cast<decltype(state.next_in)>(input.data());
  state.next_out = std::bit_cast<decltype(state.next_out)>(output.data());
  state.avail_in = static_cast<std::uint32_t>(input.size());
  state.avail_out = static_cast<std::uint32_t>(output.size());
  const auto status = call();
  // On corrupt data, ISA-L may report more remaining bytes than it was passed.
  input.remove_prefix(input.size() - std::min<std::size_t>(state.avail_in, input.size()));
  output = output.last(std::min<std::size_t>(state.avail_out, output.size()));
  return status;
}

/// For a library that stops at the end of each member. Zeros may pad the members.
class MemberDecoder : public StreamDecoder {
 public:
  bool decode_bytes(std::string_view& input, std::span<char>& output) final {
    if (is_between_members_) {
      if (input.empty()) check_last_member();
      input.remove_prefix(std::min(input.find_first_not_of('\0'), input.size()));
      if (input.empty()) return true;
      start_member();
    }
    is_between_members_ = decode_member_bytes(input, output);
    return is_between_members_;
  }

 private:
  virtual void start_member() = 0;
  /// Returns whether the member has ended.
  virtual bool decode_member_bytes(std::string_view& input, std::span<char>& output) = 0;
  /// Throws if the data must not end after the member that was just decoded.
  virtual void check_last_member() const {}

  bool is_between_members_ = true;
};

class GzipDecoder final : public MemberDecoder {
  void start_member() override {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
    isal_gzip_header_init(&header_);
    is_in_header_ = true;
    is_at_member_start_ = true;
  }

  // The header is parsed separately, since isal_inflate() cannot resume in the middle of one.
  bool decode_member_bytes(std::string_view& input, std::span<char>& output) override {
    if (std::exchange(is_at_member_start_, false)) is_bgzf_ = has_bgzf_header(input);
    const int status = run_stream(state_, input, output, [&] {
      return is_in_header_ ? isal_read_gzip_header(&state_, &header_) : isal_inflate(&state_);
    });
    if (status < 0) throw Error(corrupt_message);
    if (status == ISAL_DECOMP_OK) is_in_header_ = false;
    return state_.block_state == ISAL_BLOCK_FINISH;
  }

  // BGZF members are small, so a truncated file often ends between two of them. If GCC inlines
  // this speculatively for another decoder, it reports an out-of-bounds access.
  [[gnu::noinline]] void check_last_member() const override {
    if (is_bgzf_ && state_.total_out != 0)
      throw Error("it is truncated: the BGZF end-of-file marker is missing");
  }

  /// Whether the gzip header has an extra field that starts with the two-byte subfield `BC`.
  static bool has_bgzf_header(std::string_view member) {
    constexpr std::string_view subfield("BC\x02\0", 4);
    constexpr std::size_t subfield_offset = 12;
    constexpr unsigned extra_field_flag = 0x04;
    return member.size() > subfield_offset &&
           (static_cast<unsigned char>(member[3]) & extra_field_flag) != 0 &&
           member.substr(subfield_offset).starts_with(subfield);
  }

  inflate_state state_{};
  isal_gzip_header header_{};
  bool is_in_header_ = true;
  bool is_at_member_start_ = true;
  bool is_bgzf_ = false;
};

class ZlibDecoder final : public MemberDecoder {
  void start_member() override {
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_ZLIB;
  }

  bool decode_member_bytes(std::string_view& input, std::span<char>& output) override {
    if (run_stream(state_, input, output, [&] { return isal_inflate(&state_); }) != ISAL_DECOMP_OK)
      throw Error(corrupt_message);
    return state_.block_state == ISAL_BLOCK_FINISH;
  }

  inflate_state state_{};
};

class ZstdDecoder final : public MemberDecoder {
  void start_member() override {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, std::countr_zero(max_window_size));
  }

  bool decode_member_bytes(std::string_view& input, std::span<char>& output) override {
    ZSTD_inBuffer source{input.data(), input.size(), 0};
    ZSTD_outBuffer destination{output.data(), output.size(), 0};
    const std::size_t status = ZSTD_decompressStream(context_.get(), &destination, &source);
    if (ZSTD_getErrorCode(status) == ZSTD_error_frameParameter_windowTooLarge)
      throw Error(window_limit_message);
    if (ZSTD_isError(status) != 0) throw Error(corrupt_message);
    input.remove_prefix(source.pos);
    output = output.subspan(destination.pos);
    return status == 0;
  }

  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Bzip2Decoder final : public MemberDecoder {
 public:
  ~Bzip2Decoder() override { BZ2_bzDecompressEnd(&state_); }

 private:
  void start_member() override {
    BZ2_bzDecompressEnd(&state_);
    if (BZ2_bzDecompressInit(&state_, 0, 0) != BZ_OK) throw std::bad_alloc();
  }

  bool decode_member_bytes(std::string_view& input, std::span<char>& output) override {
    const int status = run_stream(state_, input, output, [&] { return BZ2_bzDecompress(&state_); });
    if (status < 0) throw Error(corrupt_message);
    return status == BZ_STREAM_END;
  }

  bz_stream state_{};
};

class XzDecoder final : public MemberDecoder {
 public:
  enum class Container : std::uint8_t { xz, lzma };

  explicit XzDecoder(Container container) : container_(container) {}
  ~XzDecoder() override { lzma_end(&state_); }

 private:
  void start_member() override {
    constexpr std::uint64_t overhead_bytes = 1 << 20;
    constexpr std::uint64_t memory_limit = max_window_size + overhead_bytes;
    const lzma_ret status = container_ == Container::xz
                                ? lzma_stream_decoder(&state_, memory_limit, 0)
                                : lzma_alone_decoder(&state_, memory_limit);
    if (status != LZMA_OK) throw std::bad_alloc();
  }

  bool decode_member_bytes(std::string_view& input, std::span<char>& output) override {
    const auto status =
        run_stream(state_, input, output, [&] { return lzma_code(&state_, LZMA_RUN); });
    if (status == LZMA_MEMLIMIT_ERROR) throw Error(window_limit_message);
    if (status != LZMA_OK && status != LZMA_STREAM_END) throw Error(corrupt_message);
    return status == LZMA_STREAM_END;
  }

  Container container_;
  lzma_stream state_{};
};

class IconvDecoder final : public StreamDecoder {
 public:
  explicit IconvDecoder(const char* encoding) : converter_(iconv_open("UTF-8", encoding)) {
    if (std::bit_cast<std::intptr_t>(converter_) == -1) throw_errno("convert from", encoding);
  }
  ~IconvDecoder() override { iconv_close(converter_); }

  bool decode_bytes(std::string_view& input, std::span<char>& output) override {
    char* source = std::bit_cast<char*>(input.data());
    char* destination = output.data();
    std::size_t unread_size = input.size();
    std::size_t free_size = output.size();
    if (iconv(converter_, &source, &unread_size, &destination, &free_size) == SIZE_MAX &&
        errno == EILSEQ)
      throw Error(corrupt_message);
    input.remove_prefix(input.size() - unread_size);
    output = output.last(free_size);
    return input.empty();
  }

 private:
  iconv_t converter_;
};

}  // namespace

std::unique_ptr<StreamDecoder> make_gzip_decoder() { return std::make_unique<GzipDecoder>(); }
std::unique_ptr<StreamDecoder> make_zlib_decoder() { return std::make_unique<ZlibDecoder>(); }
std::unique_ptr<StreamDecoder> make_zstd_decoder() { return std::make_unique<ZstdDecoder>(); }
std::unique_ptr<StreamDecoder> make_bzip2_decoder() { return std::make_unique<Bzip2Decoder>(); }
std::unique_ptr<StreamDecoder> make_xz_decoder() {
  return std::make_unique<XzDecoder>(XzDecoder::Container::xz);
}
std::unique_ptr<StreamDecoder> make_lzma_decoder() {
  return std::make_unique<XzDecoder>(XzDecoder::Container::lzma);
}
std::unique_ptr<StreamDecoder> make_iconv_decoder(const char* encoding) {
  return std::make_unique<IconvDecoder>(encoding);
}

}  // namespace millrace
