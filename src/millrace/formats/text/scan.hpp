// Vectorized text scanning, dispatched at run time to the best instruction set of the CPU.
//
// Text is classified into a bitmap with one bit per byte, which is then converted to positions.
// The text must be padded. A bitmap has get_bitmap_word_count(size) words, and no bit set beyond
// the text.
#pragma once

#include <cstddef>
#include <string_view>

#include "millrace/formats/text/text_block.hpp"

namespace millrace {

constexpr std::size_t get_bitmap_word_count(std::size_t text_size) { return (text_size + 63) / 64; }

/// Sets the bit of each CR, and of each LF that does not follow a CR.
void find_line_ends(std::string_view text, Bitmap bitmap);

/// Sets the bits that find_line_ends() sets, and that of each `separator`.
void find_field_ends(std::string_view text, char separator, Bitmap bitmap);

/// Sets the bits of the first byte of each word and of the byte after it. `text` must end with a
/// line terminator.
void find_word_boundaries(std::string_view text, Bitmap bitmap);

struct QuotePairs {
  /// Whether each pair encloses a complete field, or a part of one between doubled quotes.
  bool are_regular;
  bool has_doubled;
};

/// Sets the bits from each odd-numbered quote up to the next quote. `text` must end with a line
/// terminator.
QuotePairs find_quote_pairs(std::string_view text, char separator, Bitmap bitmap);

/// Returns the positions of the set bits. The result is in `storage`.
Positions list_set_bits(Bitmap bitmap, AlignedBuffer& storage);

/// Returns 0, followed by the number of set bits up to and including each of the ascending
/// `limits`. The result is in `storage`.
Positions count_set_bits(Bitmap bitmap, Positions limits, AlignedBuffer& storage);

}  // namespace millrace
