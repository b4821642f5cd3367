// The map-side buffer that converts key-value pairs to sorted runs, and a top-k filter for its
// input.
#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include <queue>
#include <string>
#include "millrace/shuffle/key_table.hpp"
#include "millrace/shuffle/merge.hpp"
#include "millrace/shuffle/run.hpp"

namespace millrace {

/// Returns the memory limit for the MapOutputBuffer of a stage.
std::size_t get_table_quota(const ShuffleContext& shuffle_context);
/// Returns the memory limit for an additional MapOutputBuffer within a stage.
std::size_t get_side_table_quota(const ShuffleContext& shuffle_context);

/// Converts a rank's pairs to sorted runs. `Store` holds the values of each key: it is a
/// GroupingStore, a Combiner or a HashAggregator.
template <class Store>
class MapOutputBuffer {
 public:
  /// If `deduplicates_keys` is false, keys are not hashed, and equal keys meet only in the sort.
  MapOutputBuffer(Store store, ShuffleContext& shuffle_context, std::size_t byte_limit,
                  bool deduplicates_keys = true)
      : store_(std::move(store)),
        keys_(store_.entry_size, byte_limit, deduplicates_keys),
        shuffle_context_(shuffle_context),
        writer_(shuffle_context) {}
  MapOutputBuffer(const MapOutputBuffer&) = delete;
  MapOutputBuffer& operator=(const MapOutputBuffer&) = delete;
  ~MapOutputBuffer() { store_.clear(keys_); }

  /// Sets the split that the following pairs belong to.
  void begin_split(SegmentId segment) {
    if (Store::preserves_input_order && (segment.number != next_split_ || segment.attempt != 0)) {
      seal();
      order_ = {segment.number, segment.attempt, 0};
    }
    next_split_ = segment.number + 1;
  }

  template <class Value>
  void add(std::string_view key, const Value& value) {
    store_.queue(keys_.queued(), value);
    if (keys_.queue(key) || store_.is_queue_full()) [[unlikely]]
      process_queue();
  }

  /// Like add(), for a key that `encode_key(Buffer&)` appends. These keys are hashed a queue at a
  /// time, because loading bytes immediately after they are stored causes a store-forwarding stall.
  template <class EncodeKey, class Value>
  void add_encoded(EncodeKey encode_key, const Value& value) {
    store_.queue(encoded_count_, value);
    encode_key(encoded_keys_);
    encoded_offsets_[++encoded_count_] = encoded_keys_.size();
    if (encoded_count_ == KeyTable::queue_size || encoded_keys_.size() > 64_KiB ||
        store_.is_queue_full()) [[unlikely]]
      process_queue();
  }

  /// Returns the IDs of up to KeyTable::queue_size keys, for add_batch(), which must follow. An ID
  /// remains valid for later batches until get_flush_count() changes.
  std::span<const std::uint32_t> find_key_ids(std::span<const std::string_view> keys) {
    for (const std::string_view key : keys) keys_.queue(key);
    return keys_.resolve();
  }
  std::uint64_t get_flush_count() const { return keys_.get_clear_count(); }

  /// For a store that takes the `values` of a batch in one call. `reused_id_count` of the `key_ids`
  /// are from earlier batches.
  template <class Values>
  void add_batch(std::span<const std::uint32_t> key_ids, const Values& values,
                 std::size_t reused_id_count = 0) {
    keys_.count_reused_ids(reused_id_count);
    store_.apply(keys_, key_ids, values);
    if (keys_.is_full(store_.bytes()) || store_.is_full(keys_)) flush();
  }

  /// Flushes the buffered pairs and returns all runs. Later calls do not merge these runs.
  const std::vector<Run>& seal() {
    flush();
    std::ranges::move(active_runs_, std::back_inserter(runs_));
    active_runs_.clear();
    writer_.limit_sparse_indexes(runs_);
    return runs_;
  }

  std::vector<Run> finish() && {
    seal();
    return std::move(runs_);
  }

 private:
  void apply_queue() {
    for (std::size_t i = 0, count = std::exchange(encoded_count_, 0); i < count; ++i)
      keys_.queue({encoded_keys_.data() + encoded_offsets_[i],
                   encoded_keys_.data() + encoded_offsets_[i + 1]});
    encoded_keys_.clear_and_shrink();
    store_.apply(keys_, keys_.resolve());
  }

  [[gnu::noinline]] void process_queue() {
    apply_queue();
    if (keys_.is_full(store_.bytes())) flush();
  }

  void flush() {
    apply_queue();
    if (keys_.size() == 0) return;
    store_.write(keys_, writer_);
    active_runs_.push_back(writer_.finish(order_));
    ++order_.sequence;
    store_.clear(keys_);
    keys_.clear();
    writer_.limit_sparse_indexes(active_runs_);
    limit_run_count(shuffle_context_, writer_, active_runs_);
  }

  Store store_;
  KeyTable keys_;
  ShuffleContext& shuffle_context_;
  RunWriter writer_;
  std::vector<Run> runs_;
  /// The runs of the current range of consecutive splits, which may be merged with each other.
  std::vector<Run> active_runs_;
  RunOrder order_;
  std::uint64_t next_split_ = 0;
  Buffer encoded_keys_;
  std::size_t encoded_count_ = 0;
  std::array<std::size_t, KeyTable::queue_size + 1> encoded_offsets_{};
};

/// Calls visit(entry) for the table's entries in key order, prefetching them and their keys' text.
/// `prefetch(entry)` is called 32 entries ahead, to prefetch any other data that `visit` reads.
template <class Entry, class Prefetch, class Visit>
void visit_sorted(KeyTable& keys, Prefetch prefetch, Visit visit) {
  const auto* const entries = std::bit_cast<const Entry*>(keys.entries());
  const auto key_ids = keys.sort();
  for (std::size_t i = 0; i < key_ids.size(); ++i) {
    if (i + 96 < key_ids.size()) {
      __builtin_prefetch(&entries[key_ids[i + 96]]);
      __builtin_prefetch(std::bit_cast<const char*>(&entries[key_ids[i + 96]] + 1) - 1);
      const Entry& upcoming = entries[key_ids[i + 32]];
      if (upcoming.key.is_long()) {
        __builtin_prefetch(upcoming.key.get_external_data());
        __builtin_prefetch(upcoming.key.get_external_data() + 64);
      }
      prefetch(upcoming);
    }
    visit(entries[key_ids[i]]);
  }
}

/// Determines whether each key of a stream can be among the `count` smallest. It admits every key
/// once the retained keys exceed `max_bytes`.
class TopKFilter {
 public:
  explicit TopKFilter(std::size_t count) : count_(count) {}

  bool admit_key(std::string_view key) {
    if (bytes_ > max_bytes) return true;
    if (smallest_keys_.size() == count_) {
      if (count_ == 0 || key > smallest_keys_.top()) return false;
      bytes_ -= sizeof(std::string) + smallest_keys_.top().size();
      smallest_keys_.pop();
    }
    bytes_ += sizeof(std::string) + key.size();
    smallest_keys_.emplace(key);
    return true;
  }

 private:
  static constexpr std::size_t max_bytes = std::size_t{4} << 20;

  std::size_t count_;
  std::size_t bytes_ = 0;
  std::priority_queue<std::string> smallest_keys_;
};

}  // namespace millrace
