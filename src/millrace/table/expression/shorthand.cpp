#include "millrace/table/expression/shorthand.hpp"

#include <algorithm>
#include <format>
#include <ranges>
#include <span>

#include "millrace/columnar/temporal.hpp"
#include "millrace/table/expression/functions.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::expression {
namespace {

/// A condition that is divided at its first run of comparison characters.
struct ConditionParts {
  explicit ConditionParts(std::string_view condition)
      : operator_begin(std::min(condition.find_first_of("=!<>"), condition.size())),
        operator_end(
            std::min(condition.find_first_not_of("=!<>", operator_begin), condition.size())),
        left(trim_whitespace(condition.substr(0, operator_begin))),
        comparison(condition.substr(operator_begin, operator_end - operator_begin)),
        value(trim_whitespace(condition.substr(operator_end))) {}

  bool is_equality() const {
    return comparison == "=" || comparison == "==" || comparison == "!=" || comparison == "<>";
  }
  bool is_ordering() const {
    return comparison == "<" || comparison == "<=" || comparison == ">" || comparison == ">=";
  }

  std::size_t operator_begin;
  std::size_t operator_end;
  std::string_view left;
  std::string_view comparison;
  std::string_view value;
};

bool is_enclosed_in(std::string_view text, std::string_view quotes) {
  return text.size() >= 2 && text.front() == text.back() && quotes.contains(text.front());
}

bool is_numeric_literal(std::string_view text) {
  return is_integer_literal(text) || !read_number(text, DecimalSeparator::either).is_null();
}

bool has_valid_syntax(std::string_view text) {
  try {
    parse_expression(text);
    return true;
  } catch (const UsageError&) {
    return false;
  }
}

/// Whether `tokens` contain a keyword, a function call or a column.
bool has_keyword_or_column(std::span<const Token> tokens, std::string_view value,
                           const NamePredicate& is_column) {
  for (std::size_t i = 0; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == Token::Kind::column) {
      // `#3` is a column, but the end of `ann@example.org` or `issue#3` is not.
      const bool follows_word =
          i != 0 && tokens[i - 1].end == token.begin && tokens[i - 1].kind != Token::Kind::symbol;
      if (follows_word) continue;
      if (value[token.begin] == '#' || value[token.begin] == '`' || is_column(token.text))
        return true;
    }
    if (token.kind != Token::Kind::word) continue;
    const std::string name = to_ascii_lower(token.text);
    const bool is_call =
        tokens[i + 1].matches("(") &&
        (find_function(name) != nullptr || name.ends_with("cast") || name == "extract");
    const bool is_typed_literal =
        tokens[i + 1].kind == Token::Kind::string && tokens[i + 1].begin != token.end;
    if (token.is_keyword() || is_call || is_typed_literal || is_column(token.text)) return true;
  }
  return false;
}

/// Whether `tokens` have an operator that would not occur in a date, a time or a path.
bool has_arithmetic(std::span<const Token> tokens, std::string_view value) {
  return std::ranges::any_of(tokens, [&](const Token& token) {
    return token.kind == Token::Kind::symbol &&
           (!std::string_view("+-/:,").contains(token.text) ||
            (token.begin != 0 && value[token.begin - 1] == ' '));
  });
}

/// Whether VALUE, which is not a number or a column's name, must be parsed as SQL.
bool is_sql_value(const ConditionParts& parts, const NamePredicate& is_column) {
  const std::string_view value = parts.value;
  const std::vector<Token> tokens = split_tokens(value);
  if (has_keyword_or_column(tokens, value, is_column)) {
    // `state = OR` and `url = /url/list` can only be text.
    return parts.is_ordering() || value.find_first_of(" ()") != std::string_view::npos ||
           has_valid_syntax(value);
  }
  if (parts.is_ordering() && has_arithmetic(tokens, value) && !parse_timestamp(value)) return true;
  return (value.starts_with('\'') || (value.starts_with('(') && tokens.size() > 4)) &&
         has_valid_syntax(value);
}

/// Parses `condition` as SQL, in which COL is `column`.
Expression parse_with_column(std::string_view condition, const ConditionParts& parts,
                             const std::string& column) {
  std::vector<Token> tokens = split_tokens(condition, parts.operator_begin);
  tokens.insert(tokens.begin(), {Token::Kind::column, column, 0, parts.operator_begin});
  return parse_tokens(condition, std::move(tokens));
}

/// Returns `column OP VALUE`, where VALUE is a leaf with `kind` and `text`.
Expression make_comparison_syntax(std::string_view condition, const ConditionParts& parts,
                                  const std::string& column, Syntax::Kind kind,
                                  std::string_view text) {
  const auto value_begin =
      condition.size() - trim_leading_whitespace(condition.substr(parts.operator_end)).size();
  Expression expression = parse_tokens(
      condition, {{Token::Kind::column, column, 0, parts.operator_begin},
                  {Token::Kind::symbol, std::string(parts.comparison), parts.operator_begin,
                   parts.operator_end},
                  {Token::Kind::string, std::string(text), value_begin, condition.size()},
                  {}});
  expression.root.arguments.back().kind = kind;
  return expression;
}

/// Parses a `condition` that starts with a number, which SQL reads as a literal.
Expression parse_with_number(std::string_view condition, const std::string& number) {
  Expression expression = parse_expression(condition);
  bool has_column = false;
  expression.root.for_each_column([&](const Syntax&) { has_column = true; });
  if (has_column) return expression;
  reject_expression(condition, 0,
                    std::format("the condition has no column; write #{0} for column {0}", number));
}

}  // namespace

bool is_plain_reference(std::string_view text) {
  if (text.find_first_not_of("0123456789.") == std::string_view::npos) return true;
  if (text.starts_with('#') || text.find_first_of("\"`#") != std::string_view::npos) return false;
  const std::vector<Token> tokens = split_tokens(text);
  return tokens.size() == 2 && !tokens.front().is_keyword() &&
         (tokens.front().kind == Token::Kind::word || tokens.front().kind == Token::Kind::column);
}

std::optional<std::string> find_shorthand_column(std::string_view condition,
                                                 const NamePredicate& is_column) {
  const ConditionParts parts(condition);
  if (parts.left.empty() || (!parts.is_equality() && !parts.is_ordering())) return std::nullopt;
  const std::string left(parts.left);
  if (is_plain_reference(left) || is_column(left)) return left;
  const std::vector<Token> tokens = split_tokens(left);
  if (tokens.size() == 2 && tokens.front().kind == Token::Kind::column) return tokens.front().text;
  return std::nullopt;
}

Expression parse_shorthand(std::string_view condition, const std::string& column,
                           const NamePredicate& is_column) {
  using Syntax::Kind::shorthand_value;
  const ConditionParts parts(condition);
  const std::string value(parts.value);
  const bool is_left_numeric = is_numeric_literal(parts.left);
  const auto compare_with = [&](Syntax::Kind kind, std::string_view text) {
    return make_comparison_syntax(condition, parts, column, kind, text);
  };
  if (is_numeric_literal(value) && is_left_numeric && is_column(column) && is_column(value)) {
    throw UsageError(
        std::format("the operand {0} is both a number and a column; write `{0}` for "
                    "the column, or {0}e0 for the number",
                    value));
  }
  if (value.empty() || is_numeric_literal(value)) return compare_with(shorthand_value, value);

  const bool is_name = !is_enclosed_in(value, "\"'`") && is_column(value);
  if (!is_name && !is_sql_value(parts, is_column)) {
    if (!is_enclosed_in(value, "\"'")) return compare_with(shorthand_value, value);
    return compare_with(Syntax::Kind::string, std::string_view(value).substr(1, value.size() - 2));
  }
  const bool is_literal_or_backticked =
      is_enclosed_in(value, "'`") && split_tokens(value).size() == 2;
  if (is_left_numeric && !is_literal_or_backticked && !is_column(column))
    return parse_with_number(condition, column);
  return is_name ? compare_with(Syntax::Kind::column, value)
                 : parse_with_column(condition, parts, column);
}

}  // namespace millrace::expression
