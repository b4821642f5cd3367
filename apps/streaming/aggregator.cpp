#include "streaming/aggregator.hpp"

#include <strings.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <format>

#include "streaming/java.hpp"

namespace apps::streaming {
namespace {

using Type = Aggregator::Type;

constexpr auto type_names = std::to_array<std::string_view>(
    {"LongValueSum", "LongValueMax", "LongValueMin", "DoubleValueSum", "StringValueMax",
     "StringValueMin", "UniqValueCount", "ValueHistogram"});

Type parse_type(std::string_view key) {
  const std::size_t colon = key.find(':');
  const auto* const found = std::ranges::find_if(type_names, [&](std::string_view name) {
    return name.size() == colon && strncasecmp(name.data(), key.data(), colon) == 0;
  });
  if (found != type_names.end()) return static_cast<Type>(found - type_names.begin());
  throw mr::Error(
      std::format("invalid aggregate key '{:.100}': expected TYPE:id, where TYPE is one of {}", key,
                  mr::join_strings(type_names, ", ")));
}

/// A histogram's value is `item` or `item<TAB>count`.
std::string_view get_histogram_item(std::string_view value) {
  return value.substr(0, value.rfind('\t'));
}

std::int64_t add_wrapping(std::int64_t a, std::int64_t b) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

}  // namespace

std::string_view get_sort_item(Pair pair) {
  const Type type = parse_type(pair.key);
  if (type == Type::histogram) return get_histogram_item(pair.value);
  return type == Type::unique_count ? pair.value : std::string_view();
}

Aggregator::Aggregator(std::string_view key, std::int64_t max_unique_values)
    : key_(key), type_(parse_type(key)), max_unique_values_(max_unique_values) {}

void Aggregator::add(std::string_view value) {
  switch (type_) {
    case Type::long_sum:
      integer_ = add_wrapping(integer_, parse_long(value));
      break;
    case Type::long_max:
      integer_ = std::max(is_empty_ ? INT64_MIN : integer_, parse_long(value));
      break;
    case Type::long_min:
      integer_ = std::min(is_empty_ ? INT64_MAX : integer_, parse_long(value));
      break;
    case Type::double_sum:
      if (const auto number = java::parse_double(value)) {
        sum_ += *number;
        break;
      }
      throw_invalid_number(value);
    case Type::string_max:
    case Type::string_min:
      add_text(value);
      break;
    case Type::unique_count:
      add_item(value, 1);
      break;
    case Type::histogram:
      const std::string_view item = get_histogram_item(value);
      add_item(item, item.size() == value.size() ? 1 : parse_long(value.substr(item.size() + 1)));
  }
  is_empty_ = false;
}

std::string Aggregator::format_result() {
  if (type_ == Type::double_sum) return java::to_string(sum_);
  if (type_ == Type::string_max || type_ == Type::string_min) return text_;
  if (type_ != Type::unique_count && type_ != Type::histogram) return std::to_string(integer_);
  end_item();
  if (type_ == Type::histogram) return format_histogram();
  // Hadoop stops counting at max_unique_values + 1.
  return std::to_string(std::min(item_count_ - 1, max_unique_values_) + 1);
}

std::int64_t Aggregator::parse_long(std::string_view text) const {
  if (const auto number = java::parse_long(text)) return *number;
  throw_invalid_number(text);
}

void Aggregator::throw_invalid_number(std::string_view value) const {
  throw mr::Error(std::format("aggregate expected {} for the key '{:.100}', not '{:.100}'",
                              type_ == Type::double_sum ? "a number" : "an integer", key_, value));
}

void Aggregator::add_text(std::string_view value) {
  std::string storage;
  value = java::sanitize_utf8(value, storage);
  const int order = java::to_utf16(value).compare(java::to_utf16(text_));
  if (is_empty_ || (type_ == Type::string_max ? order > 0 : order < 0)) text_ = value;
}

void Aggregator::add_item(std::string_view item, std::int64_t count) {
  if (is_empty_ || item != text_) {
    if (!is_empty_) end_item();
    text_ = item;
  }
  integer_ = add_wrapping(integer_, count);
}

void Aggregator::end_item() {
  ++items_by_count_[std::exchange(integer_, 0)];
  ++item_count_;
}

std::string Aggregator::format_histogram() const {
  std::int64_t total = 0;
  std::int64_t median = 0;
  std::int64_t cumulative_items = 0;
  for (const auto& [count, items] : items_by_count_) {
    if (cumulative_items <= item_count_ / 2) median = count;
    cumulative_items += items;
    for (std::int64_t i = 0; i < items; ++i) total = add_wrapping(total, count);
  }
  const double mean = static_cast<double>(total) / static_cast<double>(item_count_);
  // Summed per item in ascending order of count, to reproduce Hadoop's rounding.
  double sum_of_squares = 0;
  for (const auto& [count, items] : items_by_count_) {
    const double deviation = static_cast<double>(count) - mean;
    const double square = deviation * deviation;
    for (std::int64_t i = 0; i < items; ++i) sum_of_squares += square;
  }
  return std::format("{}\t{}\t{}\t{}\t{}\t{}", item_count_, items_by_count_.begin()->first, median,
                     items_by_count_.rbegin()->first, java::to_string(mean),
                     java::to_string(std::sqrt(sum_of_squares / static_cast<double>(item_count_))));
}

}  // namespace apps::streaming
