// Splitting text into words, lines and fields, without copying it.
#pragma once

#include <cstdint>
#include <string_view>

namespace bench {

inline bool is_whitespace(char character) {
  constexpr std::uint64_t whitespace_mask =
      1ULL << ' ' | 1ULL << '\t' | 1ULL << '\n' | 1ULL << '\f' | 1ULL << '\r';
  const auto code = static_cast<unsigned char>(character);
  return code <= ' ' && (whitespace_mask >> code & 1) != 0;
}

template <class Visit>
void for_each_word(std::string_view text, Visit visit) {
  const char* next = text.data();
  const char* const end = next + text.size();
  for (;;) {
    while (next < end && is_whitespace(*next)) ++next;
    if (next == end) return;
    const char* const start = next;
    while (next < end && !is_whitespace(*next)) ++next;
    visit(std::string_view(start, next));
  }
}

// Removes and returns what precedes the first separator, or everything if there is none.
inline std::string_view take_until(std::string_view& text, char separator) {
  const std::string_view head = text.substr(0, text.find(separator));
  text.remove_prefix(head.size() < text.size() ? head.size() + 1 : head.size());
  return head;
}

template <class Visit>
void for_each_line(std::string_view text, Visit visit) {
  while (!text.empty()) visit(take_until(text, '\n'));
}

}  // namespace bench
