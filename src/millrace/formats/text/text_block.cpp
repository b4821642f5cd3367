#include "millrace/formats/text/text_block.hpp"

#include "millrace/formats/csv/quotes.hpp"
#include "millrace/formats/text/scan.hpp"

namespace millrace {

void TextBlock::assign(std::string_view text, std::uint64_t offset, Dialect dialect) {
  text_ = text;
  offset_ = offset;
  const std::size_t word_count = get_bitmap_word_count(text.size());
  bitmap_ = {bitmap_storage_.reserve_for<std::uint64_t>(word_count), word_count};
  find_line_ends(text_, bitmap_);
  quotes_ = Quotes::none;
  if (dialect.quoted && text.find('"') != std::string_view::npos) {
    quotes_ = find_quoted_bytes(
        text, dialect, {quoted_storage_.reserve_for<std::uint64_t>(word_count), word_count});
  }
  clear_quoted_bits();
  line_ends_ = list_set_bits(bitmap_, line_end_storage_);
  if (quotes_ != Quotes::none) {
    text_ = text.substr(0, get_line_begin(line_count()));
    bitmap_ = bitmap_.first(get_bitmap_word_count(text_.size()));
  }
  line_boundary_indexes_ = {};
}

void TextBlock::scan_words() {
  find_word_boundaries(text_, bitmap_);
  if (quotes_ != Quotes::none) {
    // Shifted by one byte, since the opening quote starts the word and the closing quote is in it.
    const auto* quoted = quoted_storage_.as<std::uint64_t>();
    for (std::uint64_t carry = 0; std::uint64_t& bits : bitmap_) {
      bits &= ~(*quoted << 1 | carry);
      carry = *quoted++ >> 63;
    }
  }
  index_boundaries();
}

void TextBlock::scan_fields(char separator) {
  find_field_ends(text_, separator, bitmap_);
  clear_quoted_bits();
  index_boundaries();
}

void TextBlock::clear_quoted_bits() {
  if (quotes_ == Quotes::none) return;
  const auto* quoted = quoted_storage_.as<std::uint64_t>();
  for (std::uint64_t& bits : bitmap_) bits &= ~*quoted++;
}

void TextBlock::index_boundaries() {
  boundaries_ = list_set_bits(bitmap_, boundary_storage_);
  line_boundary_indexes_ = count_set_bits(bitmap_, line_ends_, index_storage_);
}

}  // namespace millrace
