// Resolves column references against the headers of a plan's tables.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/table/join_binder.hpp"

namespace millrace::table {

/// Returns the `columns` of `table`, followed by its keys.
ColumnNames get_requested_columns(const BoundTable& table);

/// Returns the layout that the options of `table` and the columns requested so far imply.
TableLayout infer_table_layout(const BoundTable& table);

/// Whether an option, the metadata of `table` or a requested column name implies a header.
bool declares_header(const BoundTable& table);

/// Returns the layout of `table` if it has a declared or detected header. A detection error gives
/// nullopt, because a column name that is requested later may resolve it.
std::optional<TableLayout> find_header_layout(const BoundTable& table);

[[noreturn]] void reject_empty_reference();

/// Finds the table that each column belongs to. It infers each table's header once.
class ColumnResolver {
 public:
  /// `tables` is borrowed.
  explicit ColumnResolver(std::span<const BoundTable> tables);

  /// Resolves `COL` or `TABLE_NUMBER.COL`. Throws if no table, or more than one, has the name.
  ColumnReference resolve_column(const std::string& text);

 private:
  using Headers = std::vector<std::optional<TableLayout>>;

  /// Returns the indices of the tables whose header has `name`, omitting repeats that are join
  /// keys.
  std::vector<std::size_t> find_candidates(const Headers& headers, const std::string& name) const;
  std::optional<std::size_t> find_table(const std::string& name);
  std::string describe_headers() const;

  std::span<const BoundTable> tables_;
  Headers detected_headers_;
  /// For tables that have a header only because a resolved name occurs in their first rows.
  Headers implied_headers_;
};

}  // namespace millrace::table
