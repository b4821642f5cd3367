// Builds the hash table of a broadcast join.
#pragma once

#include <memory>

#include "millrace/runtime/cache/collective_hash_table.hpp"
#include "millrace/table/join_state.hpp"

namespace millrace::table {

struct JoinTable {
  /// The fields of a Match; see EncodedTableRows. Only a full join has the second.
  static constexpr std::size_t row_field = 0;
  static constexpr std::size_t substitute_field = 1;

  std::unique_ptr<CollectiveHashTable> hash_table;
  /// Whether the table's files differ in their decimal separator.
  bool has_mixed_decimal_separators = false;
};

/// Collective: all ranks parse a table that has a `source`, and rank 0 parses any other.
JoinTable build_join_table(Job& job, JoinState& state, const TableJoin& join);

}  // namespace millrace::table
