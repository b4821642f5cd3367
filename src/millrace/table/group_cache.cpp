#include "millrace/table/group_cache.hpp"

#include <algorithm>
#include <optional>
#include <ranges>
#include <unordered_map>

namespace millrace::table {
namespace {

constexpr std::size_t max_cache_slot_count = std::size_t{1} << 22;
constexpr unsigned cache_backoff_batch_count = 64;
/// A range stays valid when the dictionary changes, so it is preferred unless it is this much
/// larger.
constexpr std::size_t max_range_to_dictionary_ratio = 32;

/// The limits on the dimensions and on the dictionaries whose slots are remapped, not cleared.
constexpr std::size_t max_remapped_extent = 4096;
constexpr std::size_t max_copied_dictionary_bytes = 128_KiB;

/// Returns nothing unless `values` are few and short strings.
std::vector<std::string> copy_small_dictionary(const Column& values) {
  if (values.type() != DataType::string || values.size() > max_remapped_extent) return {};
  const std::span strings = values.get_values<std::string_view>();
  std::size_t byte_count = 0;
  for (const std::string_view text : strings) byte_count += text.size();
  if (byte_count > max_copied_dictionary_bytes) return {};
  return {strings.begin(), strings.end()};
}

/// Calls `visit(std::span<const T>)` if the cells of `column` are represented by integers `T`.
void visit_integer_cells(const Column& column, auto visit) {
  visit_type(column.type(), [&]<class T> {
    if constexpr (std::is_same_v<T, bool>) {
      visit(column.get_values<std::uint8_t>());
    } else if constexpr (std::is_same_v<T, Date>) {
      visit(column.get_values<std::int32_t>());
    } else if constexpr (std::is_integral_v<T>) {
      visit(column.get_values<T>());
    }
  });
}

/// Appends a digit of the radix `extent + 1` to each of `indexes`. Returns false if a value is not
/// in [base, base + extent), modulo the width of `T`.
template <class T>
bool append_digits(const Column& column, std::span<const T> values, Int128 base,
                   std::uint32_t extent, std::span<std::uint32_t> indexes) {
  using Digit = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
  const auto first = static_cast<Digit>(base);
  const Digit last_digit = Digit{extent} - 1;
  // The top bit is set if a digit is out of range. Unlike a comparison, this vectorizes with SSE2.
  Digit range_check = 0;
  if (column.get_validity() == nullptr) {
    for (std::size_t row = 0; row < indexes.size(); ++row) {
      const Digit digit = static_cast<Digit>(values[row]) - first;
      range_check |= digit | (last_digit - digit);
      indexes[row] = indexes[row] * (extent + 1) + static_cast<std::uint32_t>(digit);
    }
  } else {
    for (std::size_t row = 0; row < indexes.size(); ++row) {
      const Digit digit = static_cast<Digit>(values[row]) - first;
      const bool is_null = column.is_null(row);
      range_check |= is_null ? 0 : digit | (last_digit - digit);
      indexes[row] =
          indexes[row] * (extent + 1) + (is_null ? extent : static_cast<std::uint32_t>(digit));
    }
  }
  return std::countl_zero(range_check) != 0;
}

}  // namespace

GroupCache::GroupCache(std::size_t byte_limit)
    : max_slot_count_(std::min(byte_limit / (3 * sizeof(std::uint32_t)), max_cache_slot_count)) {}

bool GroupCache::find_groups(std::span<const Column> keys, std::span<std::uint32_t> groups) {
  if (backoff_batch_count_ > 0) {
    --backoff_batch_count_;
    return false;
  }
  dimensions_.resize(keys.size());
  if (!compute_slot_indexes(keys, groups.size())) [[unlikely]] {
    const std::vector<Dimension> previous = dimensions_;
    if (!adapt_dimensions(keys) || !compute_slot_indexes(keys, groups.size())) {
      clear();
      dimensions_.clear();
      backoff_batch_count_ = cache_backoff_batch_count;
      return false;
    }
    remap_slots(previous);
  }
  const std::uint32_t* const slots = slots_.as<std::uint32_t>();
  for (std::size_t row = 0; row < groups.size(); ++row) groups[row] = slots[slot_indexes_[row]];
  return true;
}

void GroupCache::store_group(std::size_t row, std::uint32_t group) {
  store_slot(slot_indexes_[row], group);
}

void GroupCache::store_slot(std::uint32_t index, std::uint32_t group) {
  if (std::exchange(slots_.as<std::uint32_t>()[index], group) == 0) used_slots_.push_back(index);
}

void GroupCache::clear() {
  for (const std::uint32_t index : used_slots_) slots_.as<std::uint32_t>()[index] = 0;
  used_slots_.clear();
}

std::vector<std::uint32_t> GroupCache::map_digits(const Dimension& previous,
                                                  const Dimension& next) {
  std::vector<std::uint32_t> digits(previous.extent + std::size_t{1}, UINT32_MAX);
  if (previous.type != next.type) return digits;
  digits.back() = next.extent;
  if (previous.dictionary_id == next.dictionary_id) {
    for (std::uint32_t digit = 0; digit < previous.extent; ++digit) {
      const Int128 offset = previous.base + digit - next.base;
      if (offset >= 0 && offset < next.extent) digits[digit] = static_cast<std::uint32_t>(offset);
    }
    return digits;
  }
  std::unordered_map<std::string_view, std::size_t> previous_digits;
  for (std::size_t digit = 0; const std::string& text : previous.strings)
    previous_digits.emplace(text, digit++);
  for (std::uint32_t digit = 0; digit < next.strings.size(); ++digit) {
    const auto found = previous_digits.find(next.strings[digit]);
    if (found != previous_digits.end()) digits[found->second] = digit;
  }
  return digits;
}

void GroupCache::remap_slots(std::span<const Dimension> previous) {
  if (previous.size() < 2 ||
      std::ranges::max(previous | std::views::transform(&Dimension::extent)) > max_remapped_extent)
    return clear();
  std::vector<std::vector<std::uint32_t>> digit_maps;
  digit_maps.reserve(previous.size());
  for (std::size_t i = 0; i < previous.size(); ++i)
    digit_maps.push_back(map_digits(previous[i], dimensions_[i]));
  std::vector<std::pair<std::uint32_t, std::uint32_t>> entries;
  entries.reserve(used_slots_.size());
  for (const std::uint32_t slot : used_slots_) {
    std::uint32_t remaining_digits = slot;
    std::uint32_t index = 0;
    std::uint32_t weight = 1;
    bool has_slot = true;
    for (std::size_t i = previous.size(); i-- > 0;) {
      const std::uint32_t digit = digit_maps[i][remaining_digits % (previous[i].extent + 1)];
      remaining_digits /= previous[i].extent + 1;
      has_slot &= digit != UINT32_MAX;
      index += digit * weight;
      weight *= dimensions_[i].extent + 1;
    }
    if (has_slot) entries.emplace_back(index, slots_.as<std::uint32_t>()[slot]);
  }
  clear();
  for (const auto& [index, group] : entries) store_slot(index, group);
}

bool GroupCache::compute_slot_indexes(std::span<const Column> keys, std::size_t row_count) {
  const std::span indexes = std::span(slot_indexes_).first(row_count);
  std::ranges::fill(indexes, 0);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const Column& column = keys[i];
    const Dimension& dimension = dimensions_[i];
    bool is_in_range = false;
    const auto append = [&](auto values) {
      is_in_range = append_digits(column, values, dimension.base, dimension.extent, indexes);
    };
    const DictionaryHint* const dictionary = column.get_dictionary();
    if (dimension.dictionary_id != 0) {
      if (dictionary != nullptr && dictionary->id == dimension.dictionary_id)
        append(dictionary->indexes);
    } else if (column.type() == dimension.type) {
      visit_integer_cells(column, append);
    }
    if (!is_in_range) return false;
  }
  return true;
}

bool GroupCache::adapt_dimensions(std::span<const Column> keys) {
  std::size_t slot_count = 1;
  for (auto&& [dimension, column] : std::views::zip(dimensions_, keys)) {
    if (!adapt_dimension(dimension, column)) return false;
    slot_count *= dimension.extent + std::size_t{1};
    if (slot_count > max_slot_count_) return false;
  }
  slots_.reserve_for<std::uint32_t>(slot_count);
  return true;
}

bool GroupCache::adapt_dimension(Dimension& dimension, const Column& column) const {
  const DictionaryHint* const dictionary = column.get_dictionary();
  const std::size_t max_extent =
      dictionary == nullptr
          ? max_slot_count_
          : std::min(max_slot_count_, max_range_to_dictionary_ratio * dictionary->values.size());
  std::optional<Dimension> range;
  visit_integer_cells(column, [&](auto values) {
    const bool has_range = dimension.dictionary_id == 0 && dimension.type == column.type();
    Int128 begin = has_range ? dimension.base : Int128{UINT64_MAX};
    Int128 end = has_range ? dimension.base + dimension.extent : Int128{INT64_MIN};
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (column.is_null(row)) continue;
      begin = std::min<Int128>(begin, values[row]);
      end = std::max(end, Int128{values[row]} + 1);
    }
    if (end < begin) begin = end = 0;
    // The range grows geometrically, because each change costs a pass over the cache.
    const Int128 margin = has_range && end - begin == dimension.extent ? 0 : (end - begin) / 8;
    if (const Int128 extent = end - begin + 2 * margin; extent <= max_extent)
      range = {column.type(), 0, begin - margin, static_cast<std::uint32_t>(extent)};
  });
  if (!range && (dictionary == nullptr || dictionary->values.size() > max_slot_count_))
    return false;
  dimension = range ? *range
                    : Dimension{column.type(), dictionary->id, 0,
                                static_cast<std::uint32_t>(dictionary->values.size())};
  if (!range && dimensions_.size() > 1)
    dimension.strings = copy_small_dictionary(dictionary->values);
  return true;
}

}  // namespace millrace::table
