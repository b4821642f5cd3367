#include "millrace/table/top_per_partition.hpp"

#include <algorithm>
#include <functional>

namespace millrace::table {
namespace {

/// Returns the complement of the first 16 bytes of `key`, so a smaller key has a greater priority.
Uint128 get_key_priority(std::string_view key) {
  const Uint128 priority = ~std::byteswap(load<Uint128>(key.data()));
  return key.size() < sizeof(Uint128) ? priority | ~Uint128{0} >> 8 * key.size() : priority;
}

}  // namespace

PartitionTopFilter::PartitionTopFilter(std::size_t count, std::size_t byte_limit)
    : count_(count),
      heap_count_(byte_limit / 2 / sizeof(Uint128) / std::max(count, 1UZ)),
      partitions_(sizeof(PackedKey), byte_limit / 2),
      heaps_(heap_count_ * count * sizeof(Uint128)) {}

bool PartitionTopFilter::admit_key(std::size_t partition_id, std::string_view sort_key) {
  if (count_ == 0) return false;
  if (partition_id >= heap_count_) return true;
  const std::span heap(heaps_.as<Uint128>() + partition_id * count_, count_);
  const Uint128 priority = get_key_priority(sort_key);
  if (priority <= heap.front()) return priority == heap.front();
  std::ranges::pop_heap(heap, std::greater{});
  heap.back() = priority;
  std::ranges::push_heap(heap, std::greater{});
  return true;
}

void PartitionTopFilter::admit_rows(std::span<const std::string_view> partitions,
                                    std::span<const std::string_view> sort_keys,
                                    std::span<bool> is_admitted) {
  for (const std::string_view partition : partitions) partitions_.queue(partition);
  const std::span ids = partitions_.resolve();
  for (const std::size_t id : ids)
    if (id < heap_count_) __builtin_prefetch(heaps_.as<Uint128>() + id * count_);
  for (std::size_t i = 0; i < ids.size(); ++i) is_admitted[i] = admit_key(ids[i], sort_keys[i]);
  if (!partitions_.is_full(0)) return;
  partitions_.clear();
  heaps_.discard();
}

}  // namespace millrace::table
