// Map-side storage of all values of each key, in input order.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "millrace/shuffle/key_table.hpp"
#include "millrace/shuffle/run.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// A store for MapOutputBuffer that keeps all values of each key, in insertion order.
class GroupingStore {
  /// A key's values are stored in a linked list of chunks of increasing capacity. This header
  /// precedes a chunk's bytes. A chunk's index is its offset in `chunks_`, in units of
  /// sizeof(Chunk).
  struct Chunk {
    std::uint32_t next;
    std::uint32_t size;
  };

  struct Entry {
    PackedKey key;
    std::uint32_t first;
    std::uint32_t last;
    /// The size and capacity of the last chunk, so that an append need not read its header.
    std::uint32_t used;
    std::uint32_t capacity;
  };

 public:
  static constexpr std::size_t entry_size = sizeof(Entry);
  static constexpr bool preserves_input_order = true;

  template <class Value>
  void queue(std::size_t index, const Value& value) {
    encode<EncodingMode::unordered>(queued_values_, value);
    value_offsets_[index + 1] = queued_values_.size();
  }
  bool is_queue_full() const { return queued_values_.size() > 64_KiB; }
  std::size_t bytes() const { return chunks_.size(); }

  void apply(KeyTable& keys, std::span<const std::uint32_t> key_ids);
  /// Consumes the values: only clear() may follow.
  void write(KeyTable& keys, RunWriter& writer);
  void clear(KeyTable& /*keys*/) {
    key_count_ = 0;
    chunks_ = Buffer();
  }

 private:
  Chunk* get_chunk(std::uint32_t index) const {
    return std::bit_cast<Chunk*>(chunks_.data()) + index;
  }
  void add_chunk(Entry& entry, std::size_t capacity);

  Buffer queued_values_;
  std::array<std::size_t, KeyTable::queue_size + 1> value_offsets_{};
  std::uint32_t key_count_ = 0;
  Buffer chunks_;
};

}  // namespace millrace
