#include "millrace/formats/text/scan.hpp"

#include <algorithm>
#include <array>
#include <bit>

// Highway compiles this file once per instruction set.
#ifndef HWY_WANT_AVX3_DL
#define HWY_WANT_AVX3_DL
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "millrace/formats/text/scan.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace millrace::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Returns a bit for each of the 64 bytes at `chunk` that equals `first` or one of `others`.
template <class... Bytes>
HWY_INLINE std::uint64_t match_bytes(const char* chunk, char first, Bytes... others) {
  const hn::CappedTag<std::uint8_t, 64> tag;
  std::uint64_t bits = 0;
  for (std::size_t i = 0; i < 64; i += hn::Lanes(tag)) {
    const auto bytes = hn::LoadU(tag, std::bit_cast<const std::uint8_t*>(chunk + i));
    auto matches = hn::Eq(bytes, hn::Set(tag, static_cast<std::uint8_t>(first)));
    ((matches = hn::Or(matches, hn::Eq(bytes, hn::Set(tag, static_cast<std::uint8_t>(others))))),
     ...);
    std::array<std::uint8_t, 8> mask_bytes{};
    hn::StoreMaskBits(tag, matches, mask_bytes.data());
    bits |= std::bit_cast<std::uint64_t>(mask_bytes) << i;
  }
  return bits;
}

HWY_INLINE void clear_past_end(std::string_view text, Bitmap bitmap) {
  if (text.size() % 64 != 0) bitmap.back() &= (std::uint64_t{1} << text.size() % 64) - 1;
}

template <class... Bytes>
HWY_INLINE void find_terminators(std::string_view text, Bitmap bitmap, Bytes... separators) {
  std::uint64_t after_return = 0;
  for (std::size_t i = 0; i < bitmap.size(); ++i) {
    const char* const chunk = text.data() + 64 * i;
    const std::uint64_t returns = match_bytes(chunk, '\r');
    const std::uint64_t feeds = match_bytes(chunk, '\n') & ~(returns << 1 | after_return);
    bitmap[i] = ((returns | feeds) | ... | match_bytes(chunk, separators));
    after_return = returns >> 63;
  }
  clear_past_end(text, bitmap);
}

void scan_line_ends(std::string_view text, Bitmap bitmap) { find_terminators(text, bitmap); }

void scan_field_ends(std::string_view text, char separator, Bitmap bitmap) {
  find_terminators(text, bitmap, separator);
}

void scan_word_boundaries(std::string_view text, Bitmap bitmap) {
  std::uint64_t after_letter = 0;
  for (std::size_t i = 0; i < bitmap.size(); ++i) {
    const std::uint64_t letters = ~match_bytes(text.data() + 64 * i, ' ', '\t', '\f', '\n', '\r');
    bitmap[i] = letters ^ (letters << 1 | after_letter);
    after_letter = letters >> 63;
  }
  clear_past_end(text, bitmap);
}

QuotePairs scan_quote_pairs(std::string_view text, char separator, Bitmap bitmap) {
  std::uint64_t irregular_quotes = 0;
  std::uint64_t doubled = 0;
  // Each carries the bit of a chunk's last byte to the next chunk.
  std::uint64_t was_inside = 0;
  std::uint64_t was_delimiter = 1;
  std::uint64_t was_close = 0;
  for (std::size_t i = 0; i < bitmap.size(); ++i) {
    const char* const chunk = text.data() + 64 * i;
    const std::size_t past_end = 64 - std::min<std::size_t>(text.size() - 64 * i, 64);
    const std::uint64_t quotes = match_bytes(chunk, '"') << past_end >> past_end;
    const std::uint64_t delimiters = match_bytes(chunk, separator, '\n', '\r');
    std::uint64_t inside = quotes ^ was_inside;
    for (unsigned shift = 1; shift < 64; shift *= 2) inside ^= inside << shift;
    const std::uint64_t closes = quotes & ~inside;
    const std::uint64_t after_close = closes << 1 | was_close;
    irregular_quotes |= quotes & inside & ~(delimiters << 1 | was_delimiter | after_close);
    irregular_quotes |= after_close & ~(delimiters | quotes);
    doubled |= after_close & quotes;
    bitmap[i] = inside;
    was_inside = inside >> 63;
    was_delimiter = delimiters >> 63;
    was_close = closes >> 63;
  }
  return {.are_regular = irregular_quotes == 0, .has_doubled = doubled != 0};
}

// list_positions() writes at least `unroll_count` positions per bitmap word, even if fewer bits
// are set, which avoids a branch per bit.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3_DL
/// Compresses the indexes 0 to 63 by the bitmap, and widens them. Highway has no such byte
/// operation.
template <std::size_t unroll_count>
HWY_INLINE void list_positions(Bitmap bitmap, std::uint32_t* output) {
  constexpr std::size_t vector_count = (unroll_count + 15) / 16;
  const hn::FixedTag<std::uint32_t, 16> wide;
  const __m512i indexes = hn::Iota(hn::FixedTag<std::uint8_t, 64>(), 0).raw;
  auto base = hn::Zero(wide);
  for (const std::uint64_t bits : bitmap) {
    std::uint32_t* const end = output + hwy::PopCount(bits);
    __m512i packed = _mm512_mask_compress_epi8(indexes, bits, indexes);
    do {
      for (std::size_t i = 0; i < vector_count; ++i, output += 16) {
        const hn::Vec128<std::uint8_t> next{_mm512_maskz_extracti32x4_epi32(0xF, packed, 0)};
        hn::StoreU(hn::Add(hn::PromoteTo(wide, next), base), wide, output);
        packed = _mm512_maskz_alignr_epi32(0xFFFF, packed, packed, 4);
      }
    } while (output < end);
    output = end;
    base = hn::Add(base, hn::Set(wide, 64));
  }
}
#else
template <std::size_t unroll_count>
HWY_INLINE void list_positions(Bitmap bitmap, std::uint32_t* output) {
  std::uint32_t base = 0;
  for (std::uint64_t bits : bitmap) {
    std::uint32_t* const end = output + hwy::PopCount(bits);
    do {
#pragma GCC unroll 24
      for (std::size_t i = 0; i < unroll_count; ++i, bits &= bits - 1)
        *output++ = base + static_cast<std::uint32_t>(std::countr_zero(bits));
    } while (bits != 0);
    output = end;
    base += 64;
  }
}
#endif

Positions list_bits(Bitmap bitmap, AlignedBuffer& storage) {
  std::size_t bit_count = 0;
  for (const std::uint64_t bits : bitmap) bit_count += hwy::PopCount(bits);
  auto* const positions = storage.reserve_for<std::uint32_t>(bit_count + 64);
  if (bit_count < 3 * bitmap.size()) {
    list_positions<4>(bitmap, positions);
  } else if (bit_count < 10 * bitmap.size()) {
    list_positions<12>(bitmap, positions);
  } else {
    list_positions<24>(bitmap, positions);
  }
  return {positions, bit_count};
}

Positions count_bits(Bitmap bitmap, Positions limits, AlignedBuffer& storage) {
  auto* const counts = storage.reserve_for<std::uint32_t>(limits.size() + 1 + bitmap.size());
  std::uint32_t* const before_word = counts + limits.size() + 1;
  std::size_t total = 0;
  for (std::size_t i = 0; i < bitmap.size(); ++i) {
    before_word[i] = static_cast<std::uint32_t>(total);
    total += hwy::PopCount(bitmap[i]);
  }
  counts[0] = 0;
  for (std::size_t i = 0; i < limits.size(); ++i) {
    const std::uint32_t word = limits[i] / 64;
    counts[i + 1] = before_word[word] + static_cast<std::uint32_t>(
                                            hwy::PopCount(bitmap[word] << (63 - limits[i] % 64)));
  }
  return {counts, limits.size() + 1};
}

}  // namespace
}  // namespace millrace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace millrace {

HWY_EXPORT(scan_line_ends);
HWY_EXPORT(scan_field_ends);
HWY_EXPORT(scan_word_boundaries);
HWY_EXPORT(scan_quote_pairs);
HWY_EXPORT(list_bits);
HWY_EXPORT(count_bits);

void find_line_ends(std::string_view text, Bitmap bitmap) {
  HWY_DYNAMIC_DISPATCH(scan_line_ends)(text, bitmap);
}

void find_field_ends(std::string_view text, char separator, Bitmap bitmap) {
  HWY_DYNAMIC_DISPATCH(scan_field_ends)(text, separator, bitmap);
}

void find_word_boundaries(std::string_view text, Bitmap bitmap) {
  HWY_DYNAMIC_DISPATCH(scan_word_boundaries)(text, bitmap);
}

QuotePairs find_quote_pairs(std::string_view text, char separator, Bitmap bitmap) {
  return HWY_DYNAMIC_DISPATCH(scan_quote_pairs)(text, separator, bitmap);
}

Positions list_set_bits(Bitmap bitmap, AlignedBuffer& storage) {
  return HWY_DYNAMIC_DISPATCH(list_bits)(bitmap, storage);
}

Positions count_set_bits(Bitmap bitmap, Positions limits, AlignedBuffer& storage) {
  return HWY_DYNAMIC_DISPATCH(count_bits)(bitmap, limits, storage);
}

}  // namespace millrace
#endif
