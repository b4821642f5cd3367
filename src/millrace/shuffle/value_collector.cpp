#include "millrace/shuffle/value_collector.hpp"

#include <numeric>

namespace millrace {

void ValueCollector::sort_items(std::size_t group_count) {
  const std::span<const std::uint32_t> groups(groups_.as<std::uint32_t>(), item_count_);
  const std::uint64_t* item = items_.as<std::uint64_t>();
  auto* const sorted_items = sorted_items_.reserve_for<std::uint64_t>(item_count_);
  group_ends_.assign(group_count + 1, 0);
  for (const std::uint32_t group : groups) ++group_ends_[group];
  std::exclusive_scan(group_ends_.begin(), group_ends_.end(), group_ends_.begin(), 0U);
  for (const std::uint32_t group : groups) sorted_items[group_ends_[group]++] = *item++;
}

void ValueCollector::write_chunks(std::uint32_t group, std::string_view key, std::size_t tag,
                                  RunWriter& writer) const {
  std::span<const std::uint64_t> items(sorted_items_.as<std::uint64_t>() + group_ends_[group - 1],
                                       group_ends_[group] - group_ends_[group - 1]);
  while (!items.empty()) {
    writer.add(key, [&](Buffer& output) {
      encode<EncodingMode::unordered>(output, tag);
      items = items.subspan(serialize_items(items, output));
    });
  }
}

void ValueCollector::clear_values() {
  // The next rows may divide the memory differently between the collectors and the groups.
  if (std::exchange(item_count_, 0) * bytes_per_item > options_.map_bytes / 4) {
    groups_ = AlignedBuffer();
    items_ = AlignedBuffer();
    sorted_items_ = AlignedBuffer();
  }
  group_ends_ = std::vector<std::uint32_t>();
}

}  // namespace millrace
