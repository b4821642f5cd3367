#include "millrace/table/list_item.hpp"

#include "millrace/table/expression/nearest_name.hpp"
#include "millrace/table/expression/shorthand.hpp"
#include "millrace/util/read_number.hpp"
#include "millrace/util/strings.hpp"

namespace millrace::table {
namespace {

using expression::Token;

ListItem split_alias(std::string_view item) {
  const std::vector<Token> tokens = expression::split_tokens(item);
  if (tokens.size() < 4) return {std::string(item)};
  const Token& keyword = tokens[tokens.size() - 3];
  const Token& name = tokens[tokens.size() - 2];
  if (!keyword.matches("as") ||
      (name.kind != Token::Kind::word && name.kind != Token::Kind::column &&
       name.kind != Token::Kind::string))
    return {std::string(item)};
  return {std::string(trim_whitespace(item.substr(0, keyword.begin))), name.text};
}

bool has_only_known_columns(const expression::Expression& computation,
                            const ColumnCatalog& catalog) {
  bool are_known = true;
  computation.root.for_each_column([&](const expression::Syntax& column) {
    are_known = are_known && (!is_column_name(column.text) || catalog.has_column(column.text));
  });
  return are_known;
}

/// Whether `text`, which is not a valid expression, is more likely meant as a name.
bool resembles_column_name(const std::string& text, const ColumnCatalog& catalog) {
  constexpr std::size_t max_distance = 2;
  const std::string nearest = catalog.find_nearest_column(text);
  // The nearest name of an empty table is empty, and the table has any column.
  if (nearest.empty()) return text.find_first_of("()+*'") == std::string::npos;
  return !expression::is_plain_reference(nearest) &&
         expression::compute_edit_distance(text, nearest) <= max_distance;
}

}  // namespace

ListItem parse_list_item(std::string_view item, ColumnCatalog& catalog, bool is_output) {
  const std::string text(trim_whitespace(item));
  if (expression::is_plain_reference(text) || catalog.has_column(text)) return {text};
  ListItem parsed = split_alias(text);
  const bool is_literal = is_output && !read_number(parsed.text).is_null();
  if ((expression::is_plain_reference(parsed.text) && !is_literal) ||
      catalog.has_column(parsed.text))
    return parsed;

  const auto is_name = [&] {
    return (catalog.complete_schemas() && catalog.has_column(parsed.text)) ||
           resembles_column_name(parsed.text, catalog);
  };
  try {
    parsed.computation = expression::parse_expression(parsed.text);
  } catch (const UsageError&) {
    if (is_name()) return parsed;
    throw;
  }
  if (parsed.computation->root.kind == expression::Syntax::Kind::column)
    return {parsed.computation->root.text, parsed.alias};
  if (!has_only_known_columns(*parsed.computation, catalog) &&
      !catalog.find_nearest_column(parsed.text).empty() && is_name())
    parsed.computation.reset();
  return parsed;
}

}  // namespace millrace::table
