// Parses a condition, which is an expression or the shorthand `COL OP VALUE`.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "millrace/table/expression/parser.hpp"

namespace millrace::expression {

/// Whether its argument is the name of a column.
using NamePredicate = std::function<bool(const std::string&)>;

/// Whether `text` is a column reference whatever the header is, as `3`, `2.name` and `price` are.
bool is_plain_reference(std::string_view text);

/// Returns COL if `condition` starts with `COL OP`.
std::optional<std::string> find_shorthand_column(std::string_view condition,
                                                 const NamePredicate& is_column);

/// Parses a `condition` for which find_shorthand_column() has returned `column`. Throws UsageError.
Expression parse_shorthand(std::string_view condition, const std::string& column,
                           const NamePredicate& is_column);

}  // namespace millrace::expression
