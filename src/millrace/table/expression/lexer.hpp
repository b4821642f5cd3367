// Splits the text of an expression into tokens.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace millrace::expression {

struct Token {
  enum class Kind : std::uint8_t {
    /// A keyword, a function or a column, such as `price` or `a.b`.
    word,
    /// A column in any other spelling, such as `"a b"`, `#3`, `@file` or `2.name`.
    column,
    number,
    string,
    symbol,
    invalid,
    end,
  };

  /// Whether this is the symbol `expected`, or the lower-case word `expected` in any letter case.
  bool matches(std::string_view expected) const;
  /// Whether this is a word that SQL reserves, such as `AND` or `NULL`.
  bool is_keyword() const;

  Kind kind = Kind::end;
  /// Without quotes. For `column` it is a column reference, and for `invalid` the reason.
  std::string text{};
  /// Byte offsets in the expression.
  std::size_t begin = 0;
  std::size_t end = 0;
};

/// Returns the tokens of `text` from `offset` on, followed by one of Kind::end. It does not throw.
std::vector<Token> split_tokens(std::string_view text, std::size_t offset = 0);

std::string to_ascii_lower(std::string_view text);

}  // namespace millrace::expression
