// Answers which column names the tables of a plan have, while their headers are still undecided.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/table/column_resolver.hpp"

namespace millrace::table {

using Headers = std::vector<std::optional<TableLayout>>;

/// Whether one of `headers`, which are by table, has `text`. It may have a `TABLE_NUMBER.` prefix.
bool has_header_name(const Headers& headers, std::string_view text);

/// A function that is *collective* here discovers a schema if the sample lacks a column.
class ColumnCatalog {
 public:
  /// `tables` is borrowed.
  explicit ColumnCatalog(std::span<BoundTable> tables);

  /// Whether `text` is a name in a schema, or in a row that would be the header if it were used.
  bool has_column(const std::string& text) const;

  /// Returns the name with the least edit distance from `text`, or an empty string.
  std::string find_nearest_column(std::string_view text) const;

  /// Splits `ITEM,...` at the commas that are outside of parentheses, quotes and header names. The
  /// longest name takes precedence.
  ColumnNames split_list(std::string_view list) const;

  /// Collective: replaces each schema that is only a sample. Returns whether there was one.
  bool complete_schemas();

  /// Collective: resolves `COL` or `TABLE_NUMBER.COL`, or a column of the scanned table if
  /// `is_scanned`. The error for an unknown column has the nearest name and `describe_use()`.
  ColumnReference resolve_column(const std::string& text, bool is_scanned = false,
                                 const std::function<std::string()>& describe_use = {});

 private:
  void load_headers();
  std::size_t get_item_size(std::string_view list) const;
  bool matches_item(std::string_view item) const;

  std::span<BoundTable> tables_;
  /// The layouts under the assumption that each table has a header.
  Headers headers_;
  /// For each table, in lower case: its partition columns, and any rows that may be a header.
  std::vector<std::string> sample_texts_;
  std::size_t max_comma_count_ = 0;
  std::optional<ColumnResolver> resolver_;
};

}  // namespace millrace::table
