// The records of a shuffle join, and the division of one key's rows among several ranks.
//
// The shuffle balances bytes, so a key range may end within the rows of a key. The side of that key
// that determines the output order is then divided, and each of its ranks gets a copy of the other.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/mpi/communicator.hpp"
#include "millrace/shuffle/splitters.hpp"

namespace millrace::table {

/// The value of a shuffled pair. Its sort key is the join key with EncodingMode::ordered, followed
/// by the `kind` as one byte.
struct ShuffledRow {
  enum class Kind : std::uint8_t {
    /// `cells` is a serialized DividedKey.
    divided_key,
    table_row,
    input_row,
  };

  Kind kind = Kind::input_row;
  std::string_view cells{};
  /// See EncodedTableRows::substitute_input_rows.
  std::string_view substitute_cells{};
};

/// Precedes the rows of a key on each rank that may have only some of them.
struct DividedKey {
  /// The totals of all ranks.
  std::uint64_t table_row_count = 0;
  std::uint64_t input_row_count = 0;
  /// Whether the input rows on this rank are copies, which another rank counts.
  bool has_input_copies = false;
};

/// A key with up to this many table rows is never in table order.
inline constexpr std::uint64_t max_copied_table_row_count = 4096;

/// Whether the combinations of a key are ordered by table row and then by input row, instead of the
/// reverse. It does not depend on the ranks, so neither does the output.
constexpr bool is_in_table_order(std::uint64_t table_row_count, std::uint64_t input_row_count) {
  return table_row_count > max_copied_table_row_count && table_row_count > input_row_count;
}

/// Collective: the AdjustRanges of a shuffle join. `combines_rows` is TableJoin::combines_rows().
std::vector<std::vector<Run>> divide_join_keys(Communicator& communicator,
                                               ShuffleContext& shuffle_context, bool combines_rows,
                                               std::span<const Run> runs,
                                               std::span<Splitter> splitters);

}  // namespace millrace::table
