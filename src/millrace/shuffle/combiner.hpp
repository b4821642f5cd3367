// Map-side partial aggregation with a user-supplied combine function.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "millrace/shuffle/map_output_buffer.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/exact_sum.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// Computes `total = combine(total, value)`. Throws if an integer sum overflows.
template <class Total, class Value, class Combine>
// NOLINTNEXTLINE(performance-unnecessary-value-param): the last branch moves `value`.
void fold(Total& total, Value value, const Combine& combine) {
  if constexpr (is_instance<Combine, std::plus> && std::is_integral_v<Value> &&
                !std::is_same_v<Value, bool>) {
    if (__builtin_add_overflow(total, value, &total)) [[unlikely]]
      throw Error("integer overflow: a sum does not fit its value type");
  } else if constexpr (is_instance<Combine, std::plus> && std::is_same_v<Total, ExactSum>) {
    total += value;
  } else {
    total = static_cast<Total>(combine(std::move(total), std::move(value)));
  }
}

/// A store for MapOutputBuffer that keeps one running total per key.
template <class Value, class Combine, class Total = Value>
class Combiner {
  struct Entry {
    PackedKey key;
    Total total;
  };

 public:
  static constexpr std::size_t entry_size = sizeof(Entry);
  static constexpr bool preserves_input_order = false;

  explicit Combiner(Combine combine) : combine_(std::move(combine)) {}

  void queue(std::size_t index, const Value& value) {
    queued_values_[index] = value;
    if constexpr (owns_memory) queued_bytes_ += heap_bytes(value);
  }
  bool is_queue_full() const { return owns_memory && queued_bytes_ > 64_KiB; }
  std::size_t bytes() const { return heap_bytes_; }

  void apply(KeyTable& keys, std::span<const std::uint32_t> key_ids) {
    Entry* const entries = get_entries(keys);
    for (std::size_t i = 0; i < key_ids.size(); ++i) {
      Total& total = entries[key_ids[i]].total;
      if (key_ids[i] > key_count_) {
        std::construct_at(&total, std::move(queued_values_[i]));
        ++key_count_;
      } else {
        if constexpr (owns_memory) heap_bytes_ -= heap_bytes(total);
        fold(total, std::move(queued_values_[i]), combine_);
      }
      if constexpr (owns_memory) heap_bytes_ += heap_bytes(total);
    }
    queued_bytes_ = 0;
  }

  const Total& total(KeyTable& keys, std::uint32_t key_id) const {
    return get_entries(keys)[key_id].total;
  }

  void write(KeyTable& keys, RunWriter& writer) {
    visit_sorted<Entry>(
        keys, [](const Entry&) {},
        [&](const Entry& entry) {
          writer.add(entry.key.text(),
                     [&](Buffer& output) { encode<EncodingMode::unordered>(output, entry.total); });
        });
  }

  void clear(KeyTable& keys) {
    for (; key_count_ > 0; --key_count_) std::destroy_at(&get_entries(keys)[key_count_].total);
    heap_bytes_ = 0;
  }

 private:
  static constexpr bool owns_memory = !std::is_trivially_destructible_v<Total>;

  static Entry* get_entries(KeyTable& keys) { return std::bit_cast<Entry*>(keys.entries()); }

  Combine combine_;
  std::array<Value, KeyTable::queue_size> queued_values_{};
  std::size_t queued_bytes_ = 0;
  std::uint32_t key_count_ = 0;
  std::size_t heap_bytes_ = 0;
};

}  // namespace millrace
