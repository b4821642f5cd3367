// A description of a table job as a value, and the function that executes it.
//
// A column reference is a header name, a one-based number, `@NUMBER` or `@file`. `N.COLUMN` is a
// column of table N, where the scanned table is 1 and the joined tables follow in order. References
// always denote columns of those tables, and are resolved when the plan is executed. A column list
// is one or more items separated by commas; a header name that contains commas is not split. An
// item, and the column of a sort key or of a statistic, is a reference or `EXPR [AS NAME]`, where
// EXPR is an SQL expression as defined in docs/expressions.md.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "millrace/formats/table_options.hpp"
#include "millrace/shuffle/hash_aggregator.hpp"

namespace millrace {

class Job;

namespace plan {

/// Reads a table.
struct Scan {
  /// A file, directory or glob. If it is empty, the table is the job's input.
  std::string path{};
  TableOptions options{};
};

/// Keeps the rows for which a condition is true.
struct Filter {
  /// An expression, or the shorthand `COL OP VALUE`.
  std::string condition;
};

/// Keeps the rows whose `column` occurs in a broadcast list of keys.
struct KeyFilter {
  std::string column;
  /// A file with one key per line, or a table.
  std::string keys_path;
  /// The column of that table. The default is its only column, or the one named as `column`.
  std::optional<std::string> keys_column{};
  /// If not empty, a row's key ends at the first occurrence of this text in its cell.
  std::string key_terminator{};
  /// Keeps the other rows instead.
  bool is_inverted = false;
};

/// Combines each row with the rows of `table` that have the same key. Key cells are compared as
/// canonical text without surrounding whitespace, and an empty or null cell matches nothing.
struct Join {
  enum class Type : std::uint8_t {
    /// A row without a match has nulls in the columns of `table`.
    left,
    /// A row without a match is dropped.
    inner,
    /// Keeps the rows that have a match, each once, and adds no columns.
    semi,
    /// Keeps the rows that have no match, and adds no columns.
    anti,
    /// As `left`, plus the rows of `table` that have no match, whose keys are in the key columns
    /// of the scanned table. It must be the plan's only join.
    full,
  };
  enum class Strategy : std::uint8_t {
    /// Each node holds `table` in memory, and the rows stay in input order.
    broadcast,
    /// `table` may have any size, and the rows are sorted by key. It must be the plan's only join.
    shuffle,
  };

  Scan table;
  /// A column list of the scanned table. Without `right_key`, an item may be `COL=TABLE_COL`.
  std::string left_key;
  /// A column list of `table`. The default for key N is the column with its name, or else column N.
  std::string right_key{};
  Type type = Type::left;
  Strategy strategy = Strategy::broadcast;
};

/// Selects the output columns. The default, and the item `*`, is all columns except the keys of the
/// joined tables. After an Aggregate, it refers to the columns of that result.
struct Project {
  /// Column lists.
  std::vector<std::string> columns;
};

/// Sorts the rows by their text and removes duplicates.
struct Distinct {};

struct GroupKey {
  /// A column list, in which `COL:1-10` is a range of characters. With `bin_width`, one column.
  std::string columns;
  /// A positive decimal number. If it is set, the key is the lower edge of the value's bin.
  std::optional<std::string> bin_width{};
};

struct AggregateCall {
  Measure::Statistic statistic = Measure::count;
  /// Ignored by `count`.
  std::string column{};
  /// The name of the result. The default is `count`, the NAME of a column `EXPR AS NAME`, or such
  /// as `sum_COLUMN`, `p95_COLUMN`, `distinct_COLUMN` and `corr_A_B`.
  std::string name{};
  /// The other argument of `corr`. If it is empty, `column` is a list of both.
  std::string second_column{};
  /// The parameter of `quantile`, from 0 to 1.
  double fraction = 0.5;
};

/// Yields a row of keys and results for each group, in key order. Without keys there is one row.
struct Aggregate {
  std::vector<GroupKey> keys{};
  std::vector<AggregateCall> calls{};
};

/// Keeps the `count` groups of the preceding Aggregate that have the greatest result.
struct TopK {
  std::size_t count = 0;
  /// The index in Aggregate::calls of the result that ranks the groups.
  std::size_t call_index = 0;
  /// Column lists of group keys. If there are any, `count` applies to each of their combinations.
  std::vector<std::string> partition_columns{};
};

struct SortKey {
  enum class Collation : std::uint8_t {
    /// The value of a typed cell, and the bytes of a `text` cell without surrounding whitespace.
    text,
    /// The bytes of the cell's text.
    untrimmed_text,
    /// As `text`, except that strings are compared as numbers.
    numeric,
  };

  std::string column;
  Collation collation = Collation::text;
  /// Sort::is_descending inverts it.
  bool is_descending = false;
};

/// A stable sort, in which a null is the lowest value. Without keys it compares complete rows.
struct Sort {
  std::vector<SortKey> keys{};
  bool is_descending = false;
  /// Keeps only the first of the rows that compare equal.
  bool is_unique = false;
  /// If it is set, only this many rows are kept for each combination of `partition_columns`.
  std::optional<std::size_t> top_count{};
  /// Column lists. The rows are sorted by these first, in ascending order.
  std::vector<std::string> partition_columns{};
};

/// Keeps the first `count` rows.
struct Limit {
  std::uint64_t count = 0;
};

using Operator =
    std::variant<Filter, KeyFilter, Join, Project, Distinct, Aggregate, TopK, Sort, Limit>;

}  // namespace plan

/// A scan and the operators that its rows pass through. The executor supports these sequences:
///
///   (Filter | KeyFilter)*  (Filter | Join)*  Project?  (Sort | Distinct)?
///   (Filter | KeyFilter)*  (Filter | Join)*  Aggregate  TopK?  Project?
struct LogicalPlan {
  plan::Scan scan{};
  std::vector<plan::Operator> operators{};
};

/// Collective: runs `plan` and writes its rows to the job's output. Throws UsageError if the
/// sequence of operators is not supported.
void execute_plan(Job& job, const LogicalPlan& plan);

}  // namespace millrace
