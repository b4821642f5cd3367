#include "millrace/formats/jsonl/member_cache.hpp"

namespace millrace::jsonl {

void MemberCache::store_entry(std::size_t position, std::string_view text, std::uint32_t index) {
  if (position > entries_.size() || position == max_entry_count) return;
  // An entry for a long name only fills the position: its bytes are not UTF-8, so it never matches.
  Entry entry{.bytes = {~Bytes16{}, ~Bytes16{}}};
  if (text.size() < sizeof(Entry::Bytes)) {
    const auto bytes = load<Entry::Bytes>(text.data());
    const unsigned ignored_mask = ~0U << text.size();
    const unsigned control_mask = to_bit_mask(bytes[0] < ' ') | to_bit_mask(bytes[1] < ' ') << 16;
    // A match must not span lines, because a line with a lexical error has no tokens.
    if ((control_mask & ~ignored_mask) == 0) entry = {bytes, ignored_mask, index};
  }
  if (position == entries_.size()) entries_.emplace_back();
  entries_[position] = entry;
}

}  // namespace millrace::jsonl
