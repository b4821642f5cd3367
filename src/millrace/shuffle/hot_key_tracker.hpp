// Tracking of the keys with the largest weights in a reduce phase, for the skew report.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>
#include "millrace/shuffle/merge.hpp"

namespace millrace {

struct HotKey {
  /// Printable UTF-8, truncated if it is long.
  std::string text;
  std::uint64_t weight = 0;
  /// The size of its records in the shuffle.
  std::uint64_t bytes = 0;
};

/// Keeps the `max_count` keys with the largest weights among those that a rank reduces. Any other
/// key costs one comparison.
class HotKeyTracker {
 public:
  static constexpr std::size_t max_count = 10;

  /// `formatter` receives padded bytes.
  explicit HotKeyTracker(KeyFormatter formatter) : formatter_(std::move(formatter)) {}

  /// `key` must be padded.
  void add_key(std::string_view key, std::uint64_t weight, std::uint64_t bytes) {
    ++key_count_;
    total_weight_ += weight;
    if (weight > threshold_) [[unlikely]]
      insert_entry(key, weight, bytes);
  }

  std::uint64_t get_key_count() const { return key_count_; }
  std::uint64_t get_total_weight() const { return total_weight_; }

  /// Returns the keys in descending order of weight.
  std::vector<HotKey> get_hot_keys() const;

 private:
  struct Entry {
    /// `key.text` is the encoded key unless `is_formatted` is true.
    HotKey key;
    bool is_formatted = false;
  };

  void insert_entry(std::string_view key, std::uint64_t weight, std::uint64_t bytes);

  KeyFormatter formatter_;
  std::vector<Entry> entries_;
  std::size_t min_index_ = 0;
  std::uint64_t threshold_ = 0;
  std::uint64_t key_count_ = 0;
  std::uint64_t total_weight_ = 0;
};

/// Receives the progress and the key statistics of a GroupReader.
struct GroupObserver {
  Weight weight = Weight::bytes;
  HotKeyTracker keys;
  /// Called periodically with the approximate number of bytes read since the previous call.
  std::function<void(std::uint64_t bytes)> on_progress;
  /// Called after the last group.
  std::function<void(const HotKeyTracker&)> on_finish;
};

/// Sums the entries that have equal text, and keeps the `max_count` largest in descending order of
/// weight.
void merge_hot_keys(std::vector<HotKey>& keys);

}  // namespace millrace
