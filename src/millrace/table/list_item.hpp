// Parses an item of a column list: `EXPR [AS NAME]`, where EXPR may be just a column reference.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "millrace/table/column_catalog.hpp"
#include "millrace/table/expression/parser.hpp"

namespace millrace::table {

struct ListItem {
  /// A column reference, or the text of `computation`.
  std::string text;
  std::string alias{};
  std::optional<expression::Expression> computation{};
};

/// Collective. An item that is exactly a column's name is that column. In an output column,
/// `3 AS NAME` is a literal; in a key or a measure, it is column 3.
ListItem parse_list_item(std::string_view item, ColumnCatalog& catalog, bool is_output);

}  // namespace millrace::table
