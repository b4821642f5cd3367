#include "millrace/table/expression/lexer.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <optional>

#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

char to_lower_byte(char byte) {
  return byte >= 'A' && byte <= 'Z' ? static_cast<char>(byte | 0x20) : byte;
}

bool is_word_start(char byte) {
  return (to_lower_byte(byte) >= 'a' && to_lower_byte(byte) <= 'z') || byte == '_' ||
         (byte & 0x80) != 0;
}

bool is_word_byte(char byte) { return is_word_start(byte) || is_digit(byte); }

class Lexer {
 public:
  Lexer(std::string_view text, std::size_t offset) : text_(text), offset_(offset) {}

  Token read_token() {
    read_while([](char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); });
    const std::size_t begin = offset_;
    Token token = read_content();
    token.begin = begin;
    token.end = offset_;
    return token;
  }

 private:
  using enum Token::Kind;

  char peek_byte(std::size_t distance = 0) const {
    return offset_ + distance < text_.size() ? text_[offset_ + distance] : '\0';
  }

  std::string_view read_while(auto predicate) {
    const std::size_t begin = offset_;
    while (offset_ < text_.size() && predicate(text_[offset_])) ++offset_;
    return text_.substr(begin, offset_ - begin);
  }

  Token read_content() {
    if (offset_ == text_.size()) return {end};
    if (peek_byte() == '\'') {
      const auto content = read_quoted();
      return content ? Token{string, *content} : Token{invalid, "a string has no closing quote"};
    }
    if (is_at_name(0)) return read_name("");
    if (is_digit(peek_byte()) || (peek_byte() == '.' && is_digit(peek_byte(1))))
      return read_numeric_token();
    static constexpr auto symbols = std::to_array<std::string_view>(
        {"<=", ">=", "<>", "!=", "==", "||", "::", "//", "**", "<", ">",
         "=",  "+",  "-",  "*",  "/",  "%",  "^",  "(",  ")",  ",", ":"});
    for (const std::string_view candidate : symbols) {
      if (!text_.substr(offset_).starts_with(candidate)) continue;
      offset_ += candidate.size();
      return {symbol, std::string(candidate)};
    }
    return {invalid, std::format("unexpected '{}'", printable(text_.substr(offset_++, 1)))};
  }

  /// Returns the text between the quote at the current offset and its match. A doubled quote is one
  /// quote.
  std::optional<std::string> read_quoted() {
    const char quote = text_[offset_++];
    std::string content;
    while (true) {
      content += read_while([quote](char byte) { return byte != quote; });
      if (offset_ == text_.size()) return std::nullopt;
      ++offset_;
      if (peek_byte() != quote) return content;
      content += text_[offset_++];
    }
  }

  bool is_at_name(std::size_t distance) const {
    const char first = peek_byte(distance);
    const char second = peek_byte(distance + 1);
    return is_word_start(first) || first == '"' || first == '`' ||
           (first == '#' && is_digit(second)) || (first == '@' && is_word_byte(second));
  }

  /// Reads names that are separated by points. `prefix` is empty or a table number with its point.
  Token read_name(std::string_view prefix) {
    Token token{prefix.empty() && is_word_start(peek_byte()) ? word : column, std::string(prefix)};
    while (true) {
      if (peek_byte() == '"' || peek_byte() == '`') {
        const auto content = read_quoted();
        if (!content) return {invalid, "a column name has no closing quote"};
        token.text += *content;
      } else if (peek_byte() == '#' || peek_byte() == '@') {
        ++offset_;
        token.text.append("@").append(read_while(is_word_byte));
      } else {
        token.text += read_while(is_word_byte);
      }
      if (peek_byte() != '.' || !is_at_name(1)) return token;
      token.text += text_[offset_++];
    }
  }

  /// Returns the size of the `e` and the sign of an exponent at the current offset, or 0.
  std::size_t get_exponent_prefix_size() const {
    const std::size_t size = peek_byte(1) == '+' || peek_byte(1) == '-' ? 2 : 1;
    return to_lower_byte(peek_byte()) == 'e' && is_digit(peek_byte(size)) ? size : 0;
  }

  bool is_at_date() const {
    return std::ranges::equal(
        text_.substr(offset_, 10), std::string_view("0000-00-00"),
        [](char byte, char pattern) { return pattern == '0' ? is_digit(byte) : byte == pattern; });
  }

  /// Reads a number, `TABLE_NUMBER.NAME`, or an unquoted date, which would otherwise be mistaken
  /// for a subtraction.
  Token read_numeric_token() {
    const std::size_t begin = offset_;
    const auto get_text = [&] { return std::string(text_.substr(begin, offset_ - begin)); };
    const bool is_date = is_at_date();
    if (is_date) {
      offset_ += 10;
    } else {
      read_while(is_digit);
      if (peek_byte() == '.') {
        ++offset_;
        if (is_at_name(0) && get_exponent_prefix_size() == 0) return read_name(get_text());
        read_while(is_digit);
      }
      offset_ += get_exponent_prefix_size();
      read_while(is_digit);
    }
    if (read_while(is_word_byte).empty()) return {is_date ? string : number, get_text()};
    return {invalid, std::format("'{}' is not a number, and needs quotes", printable(get_text()))};
  }

  std::string_view text_;
  std::size_t offset_;
};

}  // namespace

bool Token::matches(std::string_view expected) const {
  return (kind == Kind::symbol || kind == Kind::word) &&
         std::ranges::equal(text, expected, {}, to_lower_byte);
}

bool Token::is_keyword() const {
  static constexpr auto keywords = std::to_array<std::string_view>(
      {"and", "as", "between", "case", "else", "false", "ilike", "in", "is", "like", "not", "null",
       "or", "then", "true", "when"});
  return std::ranges::any_of(keywords, [this](std::string_view word) { return matches(word); });
}

std::vector<Token> split_tokens(std::string_view text, std::size_t offset) {
  Lexer lexer(text, offset);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.read_token());
  } while (tokens.back().kind != Token::Kind::end);
  return tokens;
}

std::string to_ascii_lower(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), to_lower_byte);
  return lower;
}

}  // namespace millrace::expression
