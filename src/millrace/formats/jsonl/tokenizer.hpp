// Finds the tokens of JSON text with the first stage of simdjson, which is dispatched at run time.
//
// Cursor replaces the second stage. simdjson's DOM parser rejects integers of more than 64 bits,
// NaN and unpaired surrogates, and its On Demand parser does not validate the values that it skips.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "millrace/formats/jsonl/cursor.hpp"
#include "millrace/formats/text/text_block.hpp"

namespace millrace::jsonl {

/// It validates UTF-8, and the quotes, escapes and control characters of strings.
class Tokenizer {
 public:
  Tokenizer();
  Tokenizer(const Tokenizer&) = delete;
  Tokenizer& operator=(const Tokenizer&) = delete;
  ~Tokenizer();

  /// Returns a cursor at the first token of `block`. It is valid until the next call. A line with a
  /// lexical error has only one token, the line terminator before it, or none if it is the first.
  Cursor tokenize_block(const TextBlock& block);

  /// Returns the lexical error in `line` of the current block, or an empty view.
  std::string_view find_lexical_error(std::string_view line);

  /// Whether `text` is one JSON value, in which NaN and the infinities count as numbers. It
  /// invalidates the current block.
  bool is_valid_value(std::string_view text);

 private:
  struct Parser;

  /// Sets `tokens_`, which has capacity for one more, or returns the lexical error.
  std::string_view find_tokens(std::string_view text);
  /// Terminates `tokens_` at the last byte of `text`.
  Cursor make_cursor(std::string_view text);

  std::unique_ptr<Parser> parser_;
  std::span<std::uint32_t> tokens_;
  bool has_escapes_ = false;
  /// The tokens of the current block if it has a lexical error; otherwise empty.
  std::vector<std::uint32_t> line_tokens_;
  Buffer terminated_text_;
};

}  // namespace millrace::jsonl
