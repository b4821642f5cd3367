// Opens the tables of a plan, and determines the keys of its joins.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "millrace/api/job.hpp"
#include "millrace/formats/table_sample.hpp"
#include "millrace/table/logical_plan.hpp"

namespace millrace {
class BroadcastFile;
}

namespace millrace::table {

/// The scanned table or a joined table.
struct BoundTable {
  /// For counters and messages.
  std::string name{};
  /// `broadcast_file` is set for a table that only rank 0 reads, and `source` for any other.
  const BroadcastFile* broadcast_file = nullptr;
  std::optional<Source> source{};
  TableOptions options{};
  TableSample sample{};
  TableLayout layout{};
  /// The columns to read. Those of the scanned table start with its keys for each join.
  ColumnNames columns{};
  /// The key columns of a joined table.
  ColumnNames keys{};
  /// The index in the `columns` of the scanned table of the key that corresponds to the first.
  std::size_t first_input_key = 0;
  plan::Join::Type join_type = plan::Join::Type::left;
  plan::Join::Strategy join_strategy = plan::Join::Strategy::broadcast;
};

/// Whether the columns of `table` exist after its join.
inline bool has_visible_columns(const BoundTable& table) {
  return table.join_type != plan::Join::Type::semi && table.join_type != plan::Join::Type::anti;
}

/// Returns the columns of `input`, the scanned table, that are compared with the keys of `table`.
inline std::span<const std::string> get_input_keys(const BoundTable& input,
                                                   const BoundTable& table) {
  return std::span(input.columns).subspan(table.first_input_key, table.keys.size());
}

/// Whether the column at `index` of `layout`, which describes `table`, is one of its `keys`.
bool is_key_column(const BoundTable& table, const TableLayout& layout, std::size_t index);

/// A key column of the scanned table in a full join, which holds the value of either side.
struct FullJoinKey {
  /// An index into BoundTable::keys.
  std::size_t index = 0;
  /// The field that holds the values of both sides, if they are declared with different types.
  std::optional<Field> common_type{};
};

/// Returns nullopt unless `tables`, whose layouts must be inferred, have a full join and `column`
/// of the scanned table is one of its keys.
std::optional<FullJoinKey> find_full_join_key(std::span<const BoundTable> tables,
                                              const std::string& column);

/// Gives each such key in `input_schema`, which describes the scanned table's `columns`, its
/// `common_type`.
void widen_full_join_keys(std::span<const BoundTable> tables, Schema& input_schema);

/// A column of one of the tables, in the syntax of TableLayout::get_column_index().
struct ColumnReference {
  std::size_t table;
  std::string column;
};

/// Collective: returns the job's input, or opens `scan.path`.
Source open_source(Job& job, const plan::Scan& scan);

/// Collective: samples `source`, the scanned table, and broadcasts or opens each joined table.
std::vector<BoundTable> open_tables(Job& job, const Source& source, const LogicalPlan& plan);

/// Returns the output columns of a plan without a projection, and sets each table's
/// `options.width`.
std::vector<ColumnReference> select_all_columns(std::span<BoundTable> tables);

}  // namespace millrace::table
