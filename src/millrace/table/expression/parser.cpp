#include "millrace/table/expression/parser.hpp"

#include <algorithm>
#include <array>
#include <format>
#include <utility>

#include "millrace/table/expression/utf8.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

/// From the loosest binding to the tightest, as in DuckDB.
enum class Precedence : std::uint8_t {
  none,
  disjunction,
  conjunction,
  negation,
  null_test,
  comparison,
  membership,
  concatenation,
  sum,
  product,
  power,
  sign,
  suffix,
};

struct InfixOperator {
  std::string_view token;
  Precedence precedence;
  /// The name in the syntax tree.
  std::string_view name = token;
};

const InfixOperator* find_infix_operator(const Token& token) {
  using enum Precedence;
  static constexpr auto operators = std::to_array<InfixOperator>({
      {"or", disjunction},
      {"and", conjunction},
      {"is", null_test},
      {"=", comparison},
      {"==", comparison, "="},
      {"!=", comparison},
      {"<", comparison},
      {"<>", comparison, "!="},
      {"<=", comparison},
      {">", comparison},
      {">=", comparison},
      {"not", membership},
      {"in", membership},
      {"between", membership},
      {"like", membership},
      {"ilike", membership},
      {"||", concatenation},
      {"+", sum},
      {"-", sum},
      {"*", product},
      {"/", product},
      {"//", product},
      {"%", product},
      {"^", power, "pow"},
      {"**", power, "pow"},
      {"::", suffix},
      {":", suffix},
  });
  const auto* const found = std::ranges::find_if(
      operators, [&](const InfixOperator& candidate) { return token.matches(candidate.token); });
  return found == operators.end() ? nullptr : found;
}

/// A precedence-climbing parser.
class Parser {
 public:
  Parser(std::string_view text, std::vector<Token> tokens)
      : text_(text), tokens_(std::move(tokens)) {}

  Syntax parse_root() {
    Syntax root = parse_operand();
    if (peek_token().kind != Token::Kind::end) reject_token("an operator");
    return root;
  }

 private:
  using Kind = Syntax::Kind;

  const Token& peek_token() const { return tokens_[index_]; }
  const Token& read_token() { return tokens_[index_++]; }

  bool accept_token(std::string_view expected) {
    if (!peek_token().matches(expected)) return false;
    ++index_;
    return true;
  }

  void expect_token(std::string_view expected) {
    if (!accept_token(expected)) reject_token(std::format("'{}'", expected));
  }

  const Token& expect_kind(Token::Kind kind, std::string_view description) {
    if (peek_token().kind != kind) reject_token(description);
    return read_token();
  }

  [[noreturn]] void reject_token(std::string_view expected) const {
    const Token& token = peek_token();
    if (token.kind == Token::Kind::invalid)
      reject_expression(text_, token.begin, "syntax error: " + token.text);
    const std::string found =
        token.kind == Token::Kind::end
            ? "the end"
            : std::format("'{}'",
                          printable(text_.substr(token.begin, token.end - token.begin), 40));
    reject_expression(text_, token.begin,
                      std::format("syntax error: expected {}, but found {}", expected, found));
  }

  void check_depth(std::size_t depth) const {
    if (depth <= max_expression_depth) return;
    reject_expression(
        text_, peek_token().begin,
        std::format("the expression exceeds the depth limit of {}", max_expression_depth));
  }

  static Syntax make_node(Kind kind, std::string_view text, const Token& token) {
    return {kind, std::string(text), token.begin, token.end};
  }

  /// Appends `argument` to `node`, which then extends to the last token that was read.
  void add_argument(Syntax& node, Syntax argument) const {
    node.depth = std::max(node.depth, argument.depth + 1);
    check_depth(node.depth);
    node.begin = std::min(node.begin, argument.begin);
    node.end = tokens_[index_ - 1].end;
    node.arguments.push_back(std::move(argument));
  }

  Syntax wrap_node(Kind kind, std::string_view text, const Token& token, Syntax argument) const {
    Syntax node = make_node(kind, text, token);
    add_argument(node, std::move(argument));
    return node;
  }

  void close_node(Syntax& node, std::string_view closing_token) {
    expect_token(closing_token);
    node.end = tokens_[index_ - 1].end;
  }

  /// Parses up to the first operator that does not bind tighter than `outer`.
  Syntax parse_operand(Precedence outer = Precedence::none) {
    check_depth(++recursion_depth_);
    Syntax left = parse_prefix();
    Precedence previous = Precedence::none;
    while (const InfixOperator* const infix = find_infix_operator(peek_token())) {
      if (infix->precedence <= outer) break;
      if (previous == Precedence::comparison && infix->precedence == previous)
        reject_token("AND or OR between comparisons");
      previous = infix->precedence;
      left = parse_infix(std::move(left), *infix);
    }
    --recursion_depth_;
    return left;
  }

  Syntax parse_infix(Syntax left, const InfixOperator& infix) {
    if (infix.precedence == Precedence::membership) return parse_membership(std::move(left));
    const Token& token = read_token();
    if (infix.name == "is") return parse_null_test(std::move(left), token);
    if (infix.name == ":") return parse_character_range(std::move(left), token);
    if (infix.name == "::") {
      Syntax cast = wrap_node(Kind::cast, "", token, std::move(left));
      parse_type(cast);
      return cast;
    }
    // A chain of one of these operators is one node, so that its length is not limited.
    const bool is_variadic = infix.precedence <= Precedence::conjunction ||
                             infix.precedence == Precedence::concatenation;
    Syntax call = wrap_node(Kind::call, infix.name, token, std::move(left));
    do {
      add_argument(call, parse_operand(infix.precedence));
    } while (is_variadic && accept_token(infix.token));
    return call;
  }

  Syntax parse_null_test(Syntax operand, const Token& token) {
    const bool is_negated = accept_token("not");
    expect_token("null");
    Syntax call = wrap_node(Kind::call, "is null", token, std::move(operand));
    if (is_negated) return wrap_node(Kind::call, "not", token, std::move(call));
    return call;
  }

  /// Parses `[NOT] IN`, `BETWEEN`, `LIKE` or `ILIKE`.
  Syntax parse_membership(Syntax operand) {
    const Token& token = peek_token();
    const bool is_negated = accept_token("not");
    Syntax call =
        wrap_node(Kind::call, to_ascii_lower(peek_token().text), token, std::move(operand));
    if (accept_token("in")) {
      expect_token("(");
      parse_arguments(call);
    } else if (accept_token("between")) {
      add_argument(call, parse_operand(Precedence::membership));
      expect_token("and");
      add_argument(call, parse_operand(Precedence::membership));
    } else if (accept_token("like") || accept_token("ilike")) {
      add_argument(call, parse_operand(Precedence::membership));
      if (accept_token("escape")) add_argument(call, parse_operand(Precedence::membership));
    } else {
      reject_token("IN, BETWEEN or LIKE");
    }
    if (is_negated) return wrap_node(Kind::call, "not", token, std::move(call));
    return call;
  }

  Syntax parse_number_literal() {
    const Token& token = expect_kind(Token::Kind::number, "a number");
    return make_node(Kind::number, token.text, token);
  }

  /// Parses the `FIRST-LAST` or `FIRST-` after a colon.
  Syntax parse_character_range(Syntax operand, const Token& token) {
    // As in the column reference `3:1-10`.
    if (operand.kind == Kind::number) operand.kind = Kind::column;
    Syntax call = wrap_node(Kind::call, "character range", token, std::move(operand));
    add_argument(call, parse_number_literal());
    close_node(call, "-");
    if (peek_token().kind == Token::Kind::number) add_argument(call, parse_number_literal());
    return call;
  }

  void parse_type(Syntax& cast) {
    const Token& name = expect_kind(Token::Kind::word, "a type");
    cast.text = to_ascii_lower(name.text);
    cast.position = name.begin;
    cast.end = name.end;
    if (cast.text == "double") accept_token("precision");
    if (accept_token("(")) parse_arguments(cast);
  }

  /// Parses one or more expressions and the closing parenthesis.
  void parse_arguments(Syntax& node) {
    do {
      add_argument(node, parse_operand());
    } while (accept_token(","));
    close_node(node, ")");
  }

  Syntax parse_prefix() {
    const Token& token = peek_token();
    if (accept_token("not"))
      return wrap_node(Kind::call, "not", token, parse_operand(Precedence::negation));
    if (accept_token("-") || accept_token("+"))
      return wrap_node(Kind::call, "unary " + token.text, token, parse_operand(Precedence::sign));
    if (accept_token("(")) {
      Syntax inner = parse_operand();
      close_node(inner, ")");
      inner.begin = token.begin;
      return inner;
    }
    if (accept_token("case")) return parse_case(token);
    if (accept_token("null")) return make_node(Kind::null, "", token);
    if (accept_token("true") || accept_token("false"))
      return make_node(Kind::boolean, to_ascii_lower(token.text), token);
    if (token.kind == Token::Kind::word && !token.is_keyword()) return parse_word(read_token());
    if (token.kind == Token::Kind::column) return make_node(Kind::column, token.text, read_token());
    if (token.kind == Token::Kind::string) return make_node(Kind::string, token.text, read_token());
    if (token.kind != Token::Kind::number) reject_token("an operand");
    return parse_number_literal();
  }

  /// Parses what starts with `word`: a function call, a typed literal or a column.
  Syntax parse_word(const Token& word) {
    const std::string name = to_ascii_lower(word.text);
    const Token& next = peek_token();
    if (accept_token("(")) return parse_call(name, word);
    if (name == "interval" &&
        (next.kind == Token::Kind::string || next.kind == Token::Kind::number))
      return parse_interval(word);
    if (next.kind == Token::Kind::string && (name == "date" || name.starts_with("time")))
      return wrap_node(Kind::cast, name, word, make_node(Kind::string, next.text, read_token()));
    return make_node(Kind::column, word.text, word);
  }

  Syntax parse_call(const std::string& name, const Token& word) {
    if (name == "cast" || name == "try_cast") {
      Syntax cast =
          wrap_node(name == "cast" ? Kind::cast : Kind::try_cast, "", word, parse_operand());
      expect_token("as");
      parse_type(cast);
      close_node(cast, ")");
      return cast;
    }
    Syntax call = make_node(Kind::call, name, word);
    if (name == "extract") {
      if (peek_token().is_keyword()) reject_token("a unit of time");
      call.text = to_ascii_lower(expect_kind(Token::Kind::word, "a unit of time").text);
      expect_token("from");
    }
    if (!accept_token(")")) parse_arguments(call);
    return call;
  }

  /// Parses `COUNT UNIT`, `'COUNT' UNIT` or `'COUNT UNIT'`.
  Syntax parse_interval(const Token& word) {
    const Token& token = read_token();
    const std::string_view content = trim_whitespace(token.text);
    const std::size_t space = content.find(' ');
    const std::string unit = to_ascii_lower(
        space == std::string_view::npos ? expect_kind(Token::Kind::word, "a unit of time").text
                                        : trim_whitespace(content.substr(space)));
    return wrap_node(Kind::interval, unit, word,
                     make_node(Kind::string, content.substr(0, space), token));
  }

  /// The arguments are any operand after CASE, each WHEN and its THEN, and the ELSE.
  Syntax parse_case(const Token& token) {
    const bool has_operand = !peek_token().matches("when");
    Syntax call = make_node(Kind::call, has_operand ? "simple case" : "case", token);
    if (has_operand) add_argument(call, parse_operand());
    expect_token("when");
    do {
      add_argument(call, parse_operand());
      expect_token("then");
      add_argument(call, parse_operand());
    } while (accept_token("when"));
    add_argument(call, accept_token("else") ? parse_operand() : make_node(Kind::null, "", token));
    close_node(call, "end");
    return call;
  }

  std::string_view text_;
  std::vector<Token> tokens_;
  std::size_t index_ = 0;
  std::size_t recursion_depth_ = 0;
};

}  // namespace

Expression parse_expression(std::string_view text) {
  return parse_tokens(text, split_tokens(text.substr(0, max_expression_size)));
}

Expression parse_tokens(std::string_view text, std::vector<Token> tokens) {
  if (text.size() > max_expression_size) {
    throw UsageError(std::format("the expression '{}' has {} bytes, which exceeds the limit of {}",
                                 printable(text, 40), text.size(), max_expression_size));
  }
  return {std::string(text), Parser(text, std::move(tokens)).parse_root()};
}

std::string describe_position(std::string_view text, std::size_t offset) {
  return std::format("at position {} of '{}'", count_characters(text.substr(0, offset)) + 1,
                     printable(text, 200));
}

void reject_expression(std::string_view text, std::size_t offset, std::string_view reason) {
  throw UsageError(std::format("{} ({})", reason, describe_position(text, offset)));
}

}  // namespace millrace::expression
