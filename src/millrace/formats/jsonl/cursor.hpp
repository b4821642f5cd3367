// Walks the tokens that Tokenizer finds, and validates the grammar of JSON.
#pragma once

#include <cstdint>
#include <string_view>

#include "millrace/formats/jsonl/literals.hpp"

namespace millrace::jsonl {

/// The maximum number of arrays and objects around a value, including the row itself.
inline constexpr std::size_t max_nesting_depth = 1000;

/// Points to the offset of a token in its text. The token ends before the whitespace that precedes
/// the next one. The last token is a line terminator, which no rule of the grammar consumes.
using Token = const std::uint32_t*;

constexpr bool is_json_whitespace(char byte) {
  return byte <= ' ' && (byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t');
}

/// A copyable position in a text. After a syntax error it is at the offending token.
class Cursor {
 public:
  Cursor() = default;
  /// `has_escapes` is false if `text` has no backslash.
  Cursor(const char* text, Token token, bool has_escapes)
      : text_(text), token_(token), has_escapes_(has_escapes) {}

  Token get_token() const { return token_; }
  void set_token(Token token) { token_ = token; }

  /// Returns the first byte of the current token.
  char peek() const { return text_[*token_]; }

  /// Returns the address of the current token in the padded text.
  const char* get_bytes() const { return text_ + *token_; }

  /// Moves to the next token if the current one starts with `byte`.
  bool consume(char byte) {
    if (peek() != byte) return false;
    ++token_;
    return true;
  }

  /// Returns the text of the tokens in [first, end).
  [[gnu::always_inline]] std::string_view get_text(Token first, Token end) const {
    const char* text_end = text_ + *end;
    while (is_json_whitespace(text_end[-1])) --text_end;
    return {text_ + *first, text_end};
  }

  /// Returns the value of the string `token`. It is in the text or in `arena`.
  [[gnu::always_inline]] std::string_view decode_string(Token token, Arena& arena) const {
    const std::string_view quoted = get_text(token, token + 1);
    const std::string_view content(quoted.data() + 1, quoted.size() - 2);
    if (!has_escapes_ || find_byte(content, '\\') == content.size()) [[likely]]
      return content;
    return unescape_string(content, arena);
  }

  /// Validates and consumes a value that is inside `depth` containers.
  [[gnu::always_inline]] ValueKind skip_value(std::size_t depth) {
    const char first = peek();
    if (first == '"') {
      ++token_;
      return ValueKind::string;
    }
    if (first == '{' || first == '[') {
      if (!call_with_copy([depth](Cursor& copy) { return copy.skip_container(depth); }))
        return ValueKind::invalid;
      return first == '{' ? ValueKind::object : ValueKind::array;
    }
    if (first <= ' ') return ValueKind::invalid;
    const ValueKind kind = classify_literal(get_text(token_, token_ + 1));
    if (kind != ValueKind::invalid) [[likely]]
      ++token_;
    return kind;
  }

  /// Consumes an object. `read_value(Token name)` must consume the value of each member. Both
  /// return false for a syntax error.
  [[gnu::always_inline]] bool read_members(auto read_value) {
    ++token_;
    if (consume('}')) return true;
    do {
      if (!consume('"') || !consume(':') || !read_value(token_ - 2)) return false;
    } while (consume(','));
    return consume('}');
  }

  /// As read_members(), for an array and `read_value()`.
  [[gnu::always_inline]] bool read_elements(auto read_value) {
    ++token_;
    if (consume(']')) return true;
    do {
      if (!read_value()) return false;
    } while (consume(','));
    return consume(']');
  }

  /// Returns `read(copy)` and moves to the position of the copy. The address of this cursor does
  /// not escape to an out-of-line call, so it can stay in registers.
  [[gnu::always_inline]] bool call_with_copy(auto read) {
    Cursor copy = *this;
    const bool result = read(copy);
    token_ = copy.token_;
    return result;
  }

 private:
  bool skip_container(std::size_t depth);

  const char* text_ = nullptr;
  Token token_ = nullptr;
  bool has_escapes_ = false;
};

}  // namespace millrace::jsonl
