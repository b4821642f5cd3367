// Counts and skips the characters of UTF-8 text. The text need not be valid.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string_view>

namespace millrace::expression {

constexpr bool is_character_start(char byte) { return (byte & 0xC0) != 0x80; }

inline std::size_t count_characters(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count_if(text, is_character_start));
}

/// Returns the size in bytes of the first `character_count` characters of `text`.
inline std::size_t get_prefix_size(std::string_view text, std::size_t character_count) {
  if (character_count >= text.size()) return text.size();
  std::size_t size = 0;
  for (; size < text.size(); ++size)
    if (is_character_start(text[size]) && character_count-- == 0) break;
  return size;
}

/// Returns the characters of `text` in the zero-based range [first, end).
inline std::string_view slice_characters(std::string_view text, std::size_t first,
                                         std::size_t end) {
  text = text.substr(0, get_prefix_size(text, end));
  return text.substr(get_prefix_size(text, first));
}

}  // namespace millrace::expression
