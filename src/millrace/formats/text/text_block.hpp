// A block of complete lines, and the positions of its lines, words or fields.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <string_view>

#include "millrace/formats/table_options.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// One bit per byte of text.
using Bitmap = std::span<std::uint64_t>;
/// Ascending byte offsets in a block.
using Positions = std::span<const std::uint32_t>;

/// The most complex use of quotes in a block, which determines how its fields are unquoted.
enum class Quotes {
  none,
  /// Each quote is the first or the last byte of a field.
  enclosing,
  /// As `enclosing`, except for doubled quotes inside quoted fields.
  doubled,
  irregular,
};

/// The words of a line, which are separated by spaces, tabs and form feeds.
class Words {
 public:
  class Iterator {
   public:
    using value_type = std::string_view;
    using difference_type = std::ptrdiff_t;

    Iterator() = default;
    Iterator(const char* text, const std::uint32_t* boundary) : text_(text), boundary_(boundary) {}

    std::string_view operator*() const {
      return {text_ + boundary_[0], boundary_[1] - boundary_[0]};
    }
    Iterator& operator++() {
      boundary_ += 2;
      return *this;
    }
    Iterator operator++(int) { return std::exchange(*this, {text_, boundary_ + 2}); }
    bool operator==(const Iterator& other) const { return boundary_ == other.boundary_; }

   private:
    const char* text_ = nullptr;
    const std::uint32_t* boundary_ = nullptr;
  };

  Words(const char* text, Positions boundaries) : text_(text), boundaries_(boundaries) {}

  Iterator begin() const { return {text_, boundaries_.data()}; }
  Iterator end() const { return {text_, boundaries_.data() + boundaries_.size()}; }
  std::size_t size() const { return boundaries_.size() / 2; }
  bool empty() const { return boundaries_.empty(); }
  std::string_view operator[](std::size_t i) const { return *Iterator(text_, &boundaries_[2 * i]); }

 private:
  const char* text_;
  Positions boundaries_;
};

/// The text is scanned once for line terminators and, on request, for words or fields.
class TextBlock {
 public:
  /// `text` is borrowed. It is padded, ends with a line terminator, and starts at `offset` in its
  /// file. In a quoted `dialect`, terminators inside quotes do not end a line, and the block
  /// excludes a last line whose quote is unclosed.
  void assign(std::string_view text, std::uint64_t offset, Dialect dialect = {});

  Quotes quotes() const { return quotes_; }
  std::string_view text() const { return text_; }
  std::size_t line_count() const { return line_ends_.size(); }

  /// Excludes the line terminator.
  std::string_view line(std::size_t i) const {
    const std::uint32_t begin = get_line_begin(i);
    return {text_.data() + begin, line_ends_[i] - begin};
  }

  /// Returns the offset of line `i` in its file.
  std::uint64_t line_offset(std::size_t i) const { return offset_ + get_line_begin(i); }

  /// Returns the offset in its file of `part`, a view into text().
  std::uint64_t get_offset(std::string_view part) const {
    return offset_ + static_cast<std::uint64_t>(part.data() - text_.data());
  }

  /// In a quoted dialect, whitespace inside quotes does not separate words.
  Words words(std::size_t line) {
    if (line_boundary_indexes_.empty()) [[unlikely]]
      scan_words();
    return {text_.data(), get_line_boundaries(line)};
  }

  /// Prepares field_ends(). A block is scanned for words or for fields, not both.
  void scan_fields(char separator);

  /// Returns the end offset in text() of each field of `line`.
  Positions field_ends(std::size_t line) const { return get_line_boundaries(line); }

 private:
  std::uint32_t get_line_begin(std::size_t i) const {
    if (i == 0) return 0;
    const std::uint32_t end = line_ends_[i - 1];
    return end + (load<std::uint16_t>(text_.data() + end) == ('\r' | '\n' << 8) ? 2 : 1);
  }

  Positions get_line_boundaries(std::size_t line) const {
    return {boundaries_.data() + line_boundary_indexes_[line],
            boundaries_.data() + line_boundary_indexes_[line + 1]};
  }

  void scan_words();
  void clear_quoted_bits();
  void index_boundaries();

  std::string_view text_;
  std::uint64_t offset_ = 0;
  Quotes quotes_ = Quotes::none;
  Bitmap bitmap_;
  Positions line_ends_;
  Positions boundaries_;
  Positions line_boundary_indexes_;
  AlignedBuffer bitmap_storage_;
  AlignedBuffer quoted_storage_;
  AlignedBuffer line_end_storage_;
  AlignedBuffer boundary_storage_;
  AlignedBuffer index_storage_;
};

}  // namespace millrace
