// Hadoop's built-in `aggregate` reducer, for pairs of the form `TYPE:id<TAB>value`.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

#include "streaming/framing.hpp"

namespace apps::streaming {

/// Returns the secondary sort key of `pair`. Sorting by it makes equal items adjacent, so that
/// distinct items are counted in constant memory. Throws if the key's type is unknown.
std::string_view get_sort_item(Pair pair);

/// Aggregates the values of one key, which must be sorted by get_sort_item().
class Aggregator {
 public:
  enum class Type {
    long_sum,
    long_max,
    long_min,
    double_sum,
    string_max,
    string_min,
    unique_count,
    histogram
  };

  Aggregator(std::string_view key, std::int64_t max_unique_values);

  const std::string& key() const { return key_; }
  std::string_view id() const { return std::string_view(key_).substr(key_.find(':') + 1); }

  /// Throws if the type is numeric and `value` is not a number.
  void add(std::string_view value);
  std::string format_result();

 private:
  std::int64_t parse_long(std::string_view text) const;
  [[noreturn]] void throw_invalid_number(std::string_view value) const;
  void add_text(std::string_view value);
  void add_item(std::string_view item, std::int64_t count);
  void end_item();
  std::string format_histogram() const;

  std::string key_;
  Type type_;
  std::int64_t max_unique_values_;
  bool is_empty_ = true;
  /// The running result. For unique_count and histogram, `text_` is the current item and `integer_`
  /// is its count.
  std::int64_t integer_ = 0;
  double sum_ = 0;
  std::string text_;
  /// Maps a count to the number of items with that count.
  std::map<std::int64_t, std::int64_t> items_by_count_;
  std::int64_t item_count_ = 0;
};

}  // namespace apps::streaming
