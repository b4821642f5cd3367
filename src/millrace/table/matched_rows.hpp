// Records which rows of the table of a broadcast full join have had a match.
#pragma once

#include <cstdint>
#include <vector>

#include "millrace/checkpoint/state_registry.hpp"
#include "millrace/runtime/cache/broadcast_hash_table.hpp"

namespace millrace {
class Context;
}

namespace millrace::table {

/// A bitmap per rank, which is part of each checkpoint. The union of the bitmaps does not depend on
/// which rank or attempt has probed which input row.
class MatchedRows {
 public:
  /// All ranks must construct it, within the action that probes `table`. Borrows both arguments.
  MatchedRows(Context& context, const BroadcastHashTable& table);

  /// Adds `match`, the first row of a key, and the following rows of that key.
  void add_key(Match match) {
    if (contains(match)) return;
    for (; match; match = match.next()) {
      const std::size_t slot = table_.get_slot(match);
      words_[slot / 64] |= std::uint64_t{1} << slot % 64;
    }
  }

  bool contains(Match row) const {
    const std::size_t slot = table_.get_slot(row);
    return (words_[slot / 64] >> slot % 64 & 1) != 0;
  }

  /// Collective: adds the rows of all other ranks and of earlier attempts.
  void merge_ranks();

 private:
  std::vector<Chunk> save_bitmap(CheckpointStore& store);

  Context& context_;
  const BroadcastHashTable& table_;
  std::vector<std::uint64_t> words_;
  bool is_merged_ = false;
  CheckpointedState checkpointed_state_;
};

}  // namespace millrace::table
