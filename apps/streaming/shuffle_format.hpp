// The encoding of Streaming's key-value pairs in the shuffle.
#pragma once

#include <cstdint>
#include <string_view>

#include "streaming/plan.hpp"

namespace apps::streaming {

struct ShuffleKey {
  std::uint32_t partition = 0;
  std::string_view sort_key;
};

/// Encodes pairs so that bytewise order is the job's sort order, and decodes them.
///
///   default             sort key: key                value: value
///   with a comparator   sort key: compared fields    value: key size, key, value
///   for `aggregate`     the key and get_sort_item() are appended to the sort key
class ShuffleFormat {
 public:
  /// Borrows `plan`.
  explicit ShuffleFormat(const Plan& plan)
      : plan_(plan), is_plain_(plan.comparator.ranges.empty() && !plan.uses_aggregator) {}

  /// Calls emit(ShuffleKey, value).
  void emit_pair(std::uint32_t partition, Pair pair, auto&& emit) {
    if (!is_plain_) pair = encode_fields(pair);
    emit(ShuffleKey{partition, pair.key}, pair.value);
  }

  /// Returns the current pair of `pairs`, valid until the cursor advances.
  Pair decode_pair(const mr::SortedPairs<ShuffleKey, std::string_view>& pairs) {
    if (is_plain_) return {copy_view(pairs.key().sort_key), copy_view(pairs.value())};
    const Pair pair = decode_fields({pairs.key().sort_key, pairs.value()});
    return {copy_view(pair.key), copy_view(pair.value)};
  }

 private:
  /// Copies the pointer and the size separately: one 16-byte load after two 8-byte stores would
  /// cause a store-forwarding stall.
  static std::string_view copy_view(const std::string_view& text) {
    return {text.data(), text.size()};
  }

  Pair encode_fields(Pair pair);
  Pair decode_fields(Pair stored);

  const Plan& plan_;
  bool is_plain_;
  mr::Buffer sort_key_;
  mr::Buffer value_;
  mr::Arena unescaped_;
};

using SortedPairs = mr::SortedPairs<ShuffleKey, std::string_view>;

}  // namespace apps::streaming
