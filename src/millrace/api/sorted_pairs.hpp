// A cursor over sorted pairs, and an external sorter that is local to one rank.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "millrace/shuffle/grouping_store.hpp"
#include "millrace/shuffle/map_output_buffer.hpp"

namespace millrace {

/// A forward cursor over pairs in key order. key() and value() are valid until the next advance().
template <class Key, class Value, EncodingMode key_mode = EncodingMode::ordered_last>
class SortedPairs {
 public:
  static constexpr std::size_t no_partition = SIZE_MAX;

  /// If `is_partitioned`, each key in `runs` starts with its partition. `attach_reader` receives
  /// the GroupReader before the first read.
  SortedPairs(ShuffleContext& shuffle_context, std::vector<Run> runs, bool is_partitioned,
              const std::function<void(GroupReader&)>& attach_reader = {})
      : shuffle_context_(shuffle_context),
        groups_(shuffle_context, std::move(runs)),
        is_partitioned_(is_partitioned) {
    if (attach_reader) attach_reader(groups_);
    read_group();
  }
  SortedPairs(const SortedPairs&) = delete;
  SortedPairs& operator=(const SortedPairs&) = delete;

  std::size_t partition() const { return partition_; }
  /// Whether the cursor is past the last pair of the partition.
  bool done() const { return current_partition_ != partition_; }
  const Key& key() const { return key_; }
  const Value& value() const { return value_; }
  /// Whether the previous pair had a different key, or a different sort_values_by() key.
  bool is_new_key() const { return is_new_key_; }

  void advance() {
    is_new_key_ = false;
    if (values_.done()) {
      if (!groups_.next_record()) return read_group();
      values_ = Decoder(groups_.values(), scratch_);
    }
    values_.read_into<EncodingMode::unordered>(value_);
  }

  /// Before the partition's first advance(): returns a function that opens another cursor at this
  /// position. After this call, pairs are no longer freed when they have been read.
  auto bookmark() {
    groups_.set_releasing(false);
    return [this, runs = groups_.get_unread_runs(), partition = partition_] {
      auto cursor =
          std::make_unique<SortedPairs>(shuffle_context_, runs, is_partitioned_,
                                        [](GroupReader& groups) { groups.set_releasing(false); });
      cursor->seek_partition(partition);
      return cursor;
    };
  }

  /// Internal: skips the remaining pairs of the preceding partitions.
  void seek_partition(std::size_t partition) {
    for (partition_ = partition; current_partition_ < partition;) read_group();
  }

 private:
  void read_group() {
    current_partition_ = no_partition;
    if (!groups_.next_group()) return;
    is_new_key_ = true;
    scratch_.clear();
    Decoder key(groups_.key(), scratch_);
    current_partition_ = is_partitioned_ ? key.read<EncodingMode::ordered, std::size_t>() : 0;
    key.read_into<key_mode>(key_);
    values_ = Decoder(groups_.values(), scratch_);
    values_.read_into<EncodingMode::unordered>(value_);
  }

  ShuffleContext& shuffle_context_;
  GroupReader groups_;
  bool is_partitioned_;
  bool is_new_key_ = true;
  std::size_t partition_ = 0;
  /// The partition of the pair that was read last, which may be after `partition_`.
  std::size_t current_partition_ = no_partition;
  Arena scratch_;
  Decoder values_{{}, scratch_};
  Key key_{};
  Value value_{};
};

/// A stable sort on this rank only, which spills when memory is short.
template <class Key, class Value>
class Sorter {
 public:
  explicit Sorter(ShuffleContext& shuffle_context)
      : shuffle_context_(shuffle_context),
        buffer_(GroupingStore(), shuffle_context, get_side_table_quota(shuffle_context)) {}

  /// Copies the pair, including the text that a string_view refers to.
  void add(const Key& key, const Value& value) {
    buffer_.add_encoded([&](Buffer& bytes) { encode<EncodingMode::ordered_last>(bytes, key); },
                        value);
  }

  SortedPairs<Key, Value> finish() && {
    return {shuffle_context_, std::move(buffer_).finish(), false};
  }

 private:
  ShuffleContext& shuffle_context_;
  MapOutputBuffer<GroupingStore> buffer_;
};

}  // namespace millrace
