// Reads the lines of a split of JSON Lines, and reports those that are malformed.
#pragma once

#include <optional>
#include <string>

#include "millrace/formats/input_format.hpp"
#include "millrace/formats/jsonl/tokenizer.hpp"
#include "millrace/formats/text/block_reader.hpp"

namespace millrace::jsonl {

inline constexpr std::string_view array_explanation =
    "JSON Lines has one object per line; convert an array of objects with jq -c '.[]'";

class LineParser {
 public:
  /// Borrows both arguments.
  LineParser(const ByteSource& source, const ScanOptions& options);

  /// Selects the lines that start in [begin, end).
  void seek(std::uint64_t begin, std::uint64_t end);

  /// Moves to the next block, and returns false if there is none.
  bool read_block();

  /// Returns the number of lines of the block that are not yet parsed.
  std::size_t get_unread_count() const { return line_count_ - next_line_; }
  const TextBlock& get_block() const { return *block_; }
  /// Returns the offset of the next line in the decoded text.
  std::uint64_t get_next_offset() const { return block_->line_offset(next_line_); }
  /// Returns a cursor for the tokens of the block.
  const Cursor& get_cursor() const { return cursor_; }

  /// Parses the next line of the block with `read_object(Cursor&)`, which returns false for a
  /// syntax error. Returns the line, or an empty view if it is blank or was skipped as malformed.
  [[gnu::always_inline]] std::string_view parse_line(auto read_object) {
    const std::string_view line = block_->line(next_line_++);
    const std::uint32_t end = get_end_offset(line);
    Cursor cursor = cursor_;
    if (*cursor.get_token() < end && cursor.peek() == '{' && read_object(cursor) &&
        cursor.get_token()[-1] < end && *cursor.get_token() >= end) [[likely]] {
      cursor_.set_token(cursor.get_token());
      return line;
    }
    skip_line(line);
    return {};
  }

 private:
  std::uint32_t get_end_offset(std::string_view line) const {
    return static_cast<std::uint32_t>(line.data() + line.size() - block_->text().data());
  }

  /// Rejects `line` unless it is blank.
  void skip_line(std::string_view line);
  std::string describe_error(std::string_view line);
  bool exceeds_nesting_depth(std::string_view line) const;

  const ByteSource& source_;
  const ScanOptions& options_;
  std::optional<BlockReader> local_block_reader_;
  BlockReader* block_reader_;
  Tokenizer tokenizer_;

  const TextBlock* block_ = nullptr;
  std::size_t line_count_ = 0;
  std::size_t next_line_ = 0;
  /// At the first token after the parsed lines.
  Cursor cursor_;
};

}  // namespace millrace::jsonl
