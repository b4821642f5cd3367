#include "millrace/shuffle/key_sort.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <vector>

namespace millrace {
namespace {

// Keys are sorted a digit at a time, as 128-bit integers that the CPU's vector unit can compare:
//   | 11 bytes of the key, padded with zeros | remaining size, at most 12 | entry index |
// Only items that are equal in one digit are compared on the next.
using Item = hwy::uint128_t;
constexpr std::size_t digit_size = 11;

Item make_item(std::string_view suffix, std::uint32_t ref) {
  const auto words = load_leading_bytes(suffix);
  const std::uint64_t suffix_size = std::min(suffix.size(), digit_size + 1);
  return {.lo = (std::byteswap(words.high) & ~0xFF'FFFF'FFFFULL) | suffix_size << 32 | ref,
          .hi = std::byteswap(words.low)};
}

std::uint32_t get_ref(const Item& item) { return static_cast<std::uint32_t>(item.lo); }
bool has_next_digit(const Item& item) { return (item.lo >> 32 & 0xFF) > digit_size; }
bool has_equal_digit(const Item& a, const Item& b) {
  return a.hi == b.hi && (a.lo ^ b.lo) >> 32 == 0;
}

std::size_t get_common_prefix_size(std::string_view a, std::string_view b) {
  const std::size_t limit = std::min(a.size(), b.size());
  std::size_t size = 0;
  while (size + 8 <= limit && load<std::uint64_t>(&a[size]) == load<std::uint64_t>(&b[size]))
    size += 8;
  while (size < limit && a[size] == b[size]) ++size;
  return size;
}

/// Avoids text(), which would stall on loading the key's size.
void prefetch_digit(const PackedKey& key, std::size_t depth) {
  if (!key.is_long()) return;
  __builtin_prefetch(key.get_external_data());
  __builtin_prefetch(key.get_external_data() + depth + digit_size);
}

class KeySorter {
 public:
  explicit KeySorter(const HashIndex& entries) : entries_(entries) {}

  void sort(std::span<Item> items) {
    for (std::uint32_t ref = 0; Item& item : items) {
      ++ref;
      item = make_item(entries_.key(ref).text(), ref);
    }
    sort_digit({items, 0});
    while (!tied_ranges_.empty()) {
      Range range = tied_ranges_.back();
      tied_ranges_.pop_back();
      load_next_digit(range);
      sort_digit(range);
    }
  }

 private:
  /// Items whose keys agree in their first `depth` bytes.
  struct Range {
    std::span<Item> items;
    std::size_t depth;
  };

  std::string_view get_key_suffix(const Item& item, std::size_t depth) const {
    return entries_.key(get_ref(item)).text().substr(depth);
  }

  void load_digit(const Range& range) const {
    const std::span<Item> items = range.items;
    for (std::size_t i = 0; i < items.size(); ++i) {
      if (i + 16 < items.size()) {
        __builtin_prefetch(&entries_.key(get_ref(items[i + 16])));
        prefetch_digit(entries_.key(get_ref(items[i + 8])), range.depth);
      }
      items[i] = make_item(get_key_suffix(items[i], range.depth), get_ref(items[i]));
    }
  }

  /// Skips the common prefix of the keys in `range`, however long, and loads the following digit.
  void load_next_digit(Range& range) const {
    load_digit(range);
    const Item first = range.items.front();
    if (!has_next_digit(first) || !std::ranges::all_of(range.items, [&](const Item& item) {
          return has_equal_digit(first, item);
        }))
      return;
    std::string_view prefix = get_key_suffix(first, range.depth);
    for (const Item& item : range.items)
      prefix = prefix.substr(0, get_common_prefix_size(prefix, get_key_suffix(item, range.depth)));
    range.depth += prefix.size();
    load_digit(range);
  }

  void sort_digit(const Range& range) {
    const std::span<Item> items = range.items;
    if (items.size() <= 16) {
      std::sort(items.begin(), items.end());
    } else {
      vector_sort_(items.data(), items.size(), hwy::SortAscending());
    }
    for (std::size_t begin = 0, end = 1; begin < items.size(); begin = end++) {
      while (end < items.size() && has_equal_digit(items[begin], items[end])) ++end;
      if (end - begin > 1 && has_next_digit(items[begin]))
        tied_ranges_.push_back({items.subspan(begin, end - begin), range.depth + digit_size});
    }
  }

  const HashIndex& entries_;
  hwy::Sorter vector_sort_;
  std::vector<Range> tied_ranges_;
};

}  // namespace

std::span<const std::uint32_t> sort_keys(const HashIndex& entries, std::size_t count,
                                         AlignedBuffer& storage) {
  const std::span items(storage.reserve_for<Item>(count), count);
  KeySorter(entries).sort(items);
  for (std::size_t i = 0; i < count; ++i)
    store(storage.data() + i * sizeof(std::uint32_t), get_ref(items[i]));
  return {storage.as<std::uint32_t>(), count};
}

}  // namespace millrace
