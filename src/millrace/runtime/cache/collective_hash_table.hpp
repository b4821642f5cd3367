// A BroadcastHashTable to which any rank can contribute rows.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/runtime/cache/broadcast_hash_table.hpp"

namespace millrace {

class Context;

/// Each rank encodes its rows privately. They are then moved to the shared memory of its node, and
/// reach the other nodes by MPI_Bcast. The table is charged to the budget while it exists.
class CollectiveHashTable {
 public:
  /// Borrows `context`. `name` is for messages.
  CollectiveHashTable(Context& context, std::string name, std::size_t field_count);
  CollectiveHashTable(const CollectiveHashTable&) = delete;
  CollectiveHashTable& operator=(const CollectiveHashTable&) = delete;
  ~CollectiveHashTable();

  /// Assigns the following rows to the chunk `number`, which no other call on any rank uses. The
  /// table has the rows in the order of their chunks.
  void begin_chunk(std::uint64_t number);

  void add_row(std::string_view key, std::span<const std::string_view> fields) {
    BroadcastHashTable::append_row(rows_, key, fields);
    ++row_count_;
  }

  /// Throws unless the node can hold `rank_count` times the rows of this rank.
  void check_capacity(std::size_t rank_count) const;

  /// Collective: builds the table. Only get_table() may follow.
  void finish_table();

  const BroadcastHashTable& get_table() const { return table_.value(); }

 private:
  /// A range of the `rows_` of one rank.
  struct Chunk {
    std::uint64_t number = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    int rank = 0;
    int node_index = 0;
  };

  /// Collective: returns the chunks of all ranks that are not empty, in order.
  std::vector<Chunk> gather_chunks();
  void move_local_chunks(std::span<const Chunk> chunks, std::span<char> segment);
  /// Collective.
  void broadcast_chunks(std::span<const Chunk> chunks, std::span<char> segment) const;

  Context& context_;
  std::string name_;
  std::size_t field_count_;
  Buffer rows_;
  std::uint64_t row_count_ = 0;
  std::vector<Chunk> local_chunks_;
  std::optional<SharedMemory> memory_;
  std::uint64_t charged_bytes_ = 0;
  std::optional<BroadcastHashTable> table_;
};

}  // namespace millrace
