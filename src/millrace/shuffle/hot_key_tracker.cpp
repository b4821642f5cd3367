#include "millrace/shuffle/hot_key_tracker.hpp"

#include <algorithm>
#include <format>
#include <tuple>

#include "millrace/util/memory.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

/// A longer key is formatted immediately rather than copied.
constexpr std::size_t max_copied_key_size = 4_KiB;
/// Decoding copies a key several times, which would exceed the memory limit for a larger one.
constexpr std::size_t max_decoded_key_size = 1_MiB;
constexpr std::size_t max_formatted_key_size = 200;

void select_top_keys(std::vector<HotKey>& keys, std::size_t count) {
  const auto end = keys.begin() + static_cast<std::ptrdiff_t>(std::min(count, keys.size()));
  std::ranges::partial_sort(keys, end, [](const HotKey& a, const HotKey& b) {
    return std::tie(b.weight, a.text) < std::tie(a.weight, b.text);
  });
  keys.erase(end, keys.end());
}

}  // namespace

void HotKeyTracker::insert_entry(std::string_view key, std::uint64_t weight, std::uint64_t bytes) {
  Entry& entry = entries_.size() < max_count ? entries_.emplace_back() : entries_[min_index_];
  entry.is_formatted = key.size() > max_copied_key_size;
  if (key.size() > max_decoded_key_size) {
    entry.key.text = std::format("(key of {} bytes){}", key.size(), ellipsis);
  } else if (entry.is_formatted) {
    entry.key.text = printable(formatter_(key), max_formatted_key_size);
  } else {
    entry.key.text = key;
  }
  entry.key.weight = weight;
  entry.key.bytes = bytes;
  if (entries_.size() < max_count) return;
  const auto min_entry = std::ranges::min_element(
      entries_, {}, [](const Entry& candidate) { return candidate.key.weight; });
  min_index_ = static_cast<std::size_t>(min_entry - entries_.begin());
  threshold_ = min_entry->key.weight;
}

std::vector<HotKey> HotKeyTracker::get_hot_keys() const {
  std::vector<HotKey> keys;
  keys.reserve(entries_.size());
  Buffer padded;
  for (const Entry& entry : entries_) {
    keys.push_back(entry.key);
    if (entry.is_formatted) continue;
    padded.clear();
    padded.append(entry.key.text);
    keys.back().text = printable(formatter_(padded.view()), max_formatted_key_size);
  }
  select_top_keys(keys, max_count);
  return keys;
}

void merge_hot_keys(std::vector<HotKey>& keys) {
  std::ranges::sort(keys, {}, &HotKey::text);
  std::vector<HotKey> distinct;
  for (HotKey& key : keys) {
    // Truncated keys with equal text may be different keys.
    if (distinct.empty() || distinct.back().text != key.text || key.text.ends_with(ellipsis)) {
      distinct.push_back(std::move(key));
    } else {
      distinct.back().weight += key.weight;
      distinct.back().bytes += key.bytes;
    }
  }
  select_top_keys(distinct, HotKeyTracker::max_count);
  keys = std::move(distinct);
}

}  // namespace millrace
