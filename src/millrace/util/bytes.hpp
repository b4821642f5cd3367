// Branch-free loads, copies and searches for short byte strings.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace millrace {

static_assert(std::endian::native == std::endian::little, "Millrace needs a little-endian CPU");

__extension__ using Uint128 = unsigned __int128;
using Bytes16 = unsigned char __attribute__((vector_size(16)));

/// Every Millrace buffer can be read and written this many bytes past its end.
inline constexpr std::size_t padding = 64;

template <class T>
T load(const void* source) {
  T value;
  std::memcpy(static_cast<void*>(&value), source, sizeof value);
  return value;
}

template <class T>
void store(void* destination, const T& value) {
  std::memcpy(destination, static_cast<const void*>(&value), sizeof value);
}

template <class T>
std::string_view as_bytes_view(const T& object) {
  return {std::bit_cast<const char*>(&object), sizeof object};
}

/// Converts the result of comparing two Bytes16 to one bit per byte.
template <class Comparison>
unsigned to_bit_mask(Comparison lanes) {
#ifdef __SSE2__
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(lanes)));
#else
  const auto gather = [](Uint128 half) {
    return static_cast<unsigned>(
        (static_cast<std::uint64_t>(half) & 0x8040201008040201) * 0x0101010101010101 >> 56);
  };
  const auto bits = std::bit_cast<Uint128>(lanes);
  return gather(bits) | gather(bits >> 64) << 8;
#endif
}

/// Whether `text` has at most 16 bytes and may be passed to load_short(). Like libc's string
/// functions, that reads past the end, which cannot fault within a page. A view at the first byte
/// of a page is excluded, because an empty view need not point into mapped memory.
inline bool is_short_loadable(std::string_view text) {
  constexpr std::uintptr_t page_size = 4096;
  return text.size() <= 16 &&
         (std::bit_cast<std::uintptr_t>(text.data()) - 1) % page_size < page_size - 16;
}

/// Returns the T at `offset` in the 16 bytes at `text.data()`. Requires is_short_loadable(text).
template <class T = Bytes16>
[[gnu::no_sanitize_address]] T load_short(std::string_view text, std::size_t offset = 0) {
  struct [[gnu::packed, gnu::may_alias]] Unaligned {
    T bytes;
  };
  const char* source = text.data();
  asm("" : "+r"(source));  // Hides the object's size from the optimiser.
  return std::bit_cast<const Unaligned*>(source + offset)->bytes;
}

/// Returns the index of the first `byte` in `text`, or `text.size()` if there is none. It is faster
/// than find() for a match in the first 16 bytes.
inline std::size_t find_byte(std::string_view text, char byte) {
  const std::string_view prefix = text.substr(0, 16);
  if (is_short_loadable(prefix)) [[likely]] {
    const unsigned match_mask = to_bit_mask(load_short(prefix) == static_cast<unsigned char>(byte));
    const auto index = static_cast<std::size_t>(std::countr_zero(match_mask | 1U << prefix.size()));
    if (index < 16) [[likely]]
      return index;
  }
  return std::min(text.find(byte), text.size());
}

/// Copies `text` and returns the end of the copy. May write up to 16 bytes past that.
inline char* copy_to_padded(char* destination, std::string_view text) {
  if (is_short_loadable(text)) [[likely]] {
    store(destination, load_short(text));
  } else if (!text.empty()) {
    std::memcpy(destination, text.data(), text.size());
  }
  return destination + text.size();
}

}  // namespace millrace
