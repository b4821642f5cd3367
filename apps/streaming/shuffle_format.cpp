#include "streaming/shuffle_format.hpp"

#include "streaming/aggregator.hpp"

namespace apps::streaming {

Pair ShuffleFormat::encode_fields(Pair pair) {
  sort_key_.clear();
  plan_.comparator.append_sort_key(sort_key_, pair.key);
  if (plan_.uses_aggregator) {
    mr::encode<mr::EncodingMode::ordered>(sort_key_, pair.key);
    sort_key_.append(get_sort_item(pair));
  }
  if (plan_.comparator.ranges.empty()) return {sort_key_.view(), pair.value};
  value_.clear();
  mr::encode<mr::EncodingMode::unordered>(value_, pair.key);
  value_.append(pair.value);
  return {sort_key_.view(), value_.view()};
}

Pair ShuffleFormat::decode_fields(Pair stored) {
  unescaped_.clear();
  if (plan_.comparator.ranges.empty()) {
    mr::Decoder sort_key(stored.key, unescaped_);
    return {sort_key.read<mr::EncodingMode::ordered, std::string_view>(), stored.value};
  }
  mr::Decoder value(stored.value, unescaped_);
  const auto key = value.read<mr::EncodingMode::unordered, std::string_view>();
  return {key, value.get_remaining()};
}

}  // namespace apps::streaming
