// Predicts the member names of an object from those of the preceding objects at the same path.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "millrace/formats/jsonl/cursor.hpp"

namespace millrace::jsonl {

/// For each position in an object, it keeps the text from the brace or comma to the colon, such as
/// `, "name":`. One comparison then replaces three tokens, and the decoding and lookup of the name.
class MemberCache {
 public:
  /// As Cursor::read_members(), except that it calls `read_value(find_index(name))` and caches the
  /// index. `name` is decoded, in `arena` if necessary. `find_index` may reset this cache.
  [[gnu::always_inline]] bool read_members(Cursor& cursor, Arena& arena, auto find_index,
                                           auto read_value) {
    for (std::size_t position = 0;; ++position) {
      const Token separator = cursor.get_token();
      std::uint32_t index = 0;
      if (position < entries_.size() && entries_[position].matches(cursor.get_bytes())) [[likely]] {
        index = entries_[position].index;
        cursor.set_token(separator + 3);
      } else {
        if (position != 0 && cursor.peek() != ',') return cursor.consume('}');
        cursor.set_token(separator + 1);
        if (position == 0 && cursor.consume('}')) return true;
        if (!cursor.consume('"') || !cursor.consume(':')) return false;
        index = look_up_member(cursor, position, arena, find_index);
      }
      if (!read_value(index)) return false;
    }
  }

 private:
  static constexpr std::size_t max_entry_count = 1024;

  struct Entry {
    using Bytes = std::array<Bytes16, 2>;

    [[gnu::always_inline]] bool matches(const char* text) const {
      return (to_bit_mask(load<Bytes16>(text) == bytes[0]) |
              to_bit_mask(load<Bytes16>(text + 16) == bytes[1]) << 16 | ignored_mask) == ~0U;
    }

    Bytes bytes{};
    /// Has a bit for each byte after the colon.
    unsigned ignored_mask = 0;
    std::uint32_t index = 0;
  };

  /// `cursor` is at the value of the member.
  [[gnu::noinline]] std::uint32_t look_up_member(Cursor cursor, std::size_t position, Arena& arena,
                                                 auto find_index) {
    const Token separator = cursor.get_token() - 3;
    arena.clear();
    const std::uint32_t index = find_index(cursor.decode_string(separator + 1, arena));
    cursor.set_token(separator);
    store_entry(position, {cursor.get_bytes(), separator[2] + 1 - separator[0]}, index);
    return index;
  }

  void store_entry(std::size_t position, std::string_view text, std::uint32_t index);

  std::vector<Entry> entries_;
};

}  // namespace millrace::jsonl
