// The hash table that assigns consecutive IDs to map output keys.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "millrace/util/hash_index.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Assigns IDs from 1 to a mapper's keys in order of first appearance, and reserves space for the
/// caller's state after each key. Lookups are queued, so that their cache misses overlap.
class KeyTable {
 public:
  static constexpr std::size_t queue_size = HashIndex::batch_size;
  static constexpr std::size_t initial_capacity = 4096;

  /// `entry_size` is the size of a PackedKey plus the caller's state. Entries never move.
  KeyTable(std::size_t entry_size, std::size_t byte_limit, bool deduplicates_keys = true);

  std::size_t queued() const { return queued_count_; }

  /// Copies `key` to index queued() of the queue. Returns whether resolve() must be called.
  bool queue(std::string_view key) {
    const std::size_t queue_index = queued_count_++;
    if (key.size() > PackedKey::max_inline_size) return queue_long_key(queue_index, key);
    index_.stage(batch_, queue_index, key);
    return queue_index + 1 == queue_size;
  }

  /// Empties the queue and returns the ID of each key. A key is new if its ID exceeds all earlier
  /// IDs. While combining is bypassed, every key is new.
  std::span<const std::uint32_t> resolve();

  /// Records that the caller reused `count` IDs without a lookup, which is also combining.
  void count_reused_ids(std::size_t count) { input_key_count_ += count; }

  std::size_t size() const { return size_; }
  std::string_view key(std::uint32_t key_id) const { return index_.key(key_id).text(); }
  char* entries() const { return entries_.data(); }

  /// Whether the caller should write a run and call clear(). `value_bytes` is the memory that it
  /// uses outside the entries.
  bool is_full(std::size_t value_bytes);

  /// Returns the key IDs in key order. No key may be queued until clear().
  std::span<const std::uint32_t> sort();

  /// `capacity` is the number of keys that the index holds before it first grows.
  void clear(std::size_t capacity = initial_capacity);
  std::uint64_t get_clear_count() const { return flush_count_; }

  /// Returns the table's memory usage, including what sort() will need.
  std::size_t bytes() const;

 private:
  bool queue_long_key(std::size_t queue_index, std::string_view key);
  std::string_view store_text(std::string_view key);
  std::uint32_t find_or_add(std::size_t queue_index);
  std::uint32_t add_entry(std::size_t queue_index);
  void rebuild_index(std::size_t capacity);

  std::size_t entry_size_;
  std::size_t byte_limit_;
  std::size_t max_size_;
  AlignedBuffer entries_;
  std::size_t size_ = 0;
  Arena long_keys_;
  HashIndex index_;
  AlignedBuffer sort_storage_;

  /// The number of keys resolved since clear(), and the size at which is_full() next checks whether
  /// combining is effective.
  std::uint64_t input_key_count_ = 0;
  std::size_t next_check_bytes_ = 0;
  /// The number of further flushes that bypass combining.
  std::uint64_t remaining_bypass_flushes_;
  bool is_combining_ = true;
  std::uint64_t flush_count_ = 0;

  Arena queued_texts_;
  std::size_t queued_count_ = 0;
  std::size_t queued_bytes_ = 0;
  HashIndex::Batch batch_;
};

}  // namespace millrace
