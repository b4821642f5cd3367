// Maps the member names of a JSON object to consecutive indexes.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/util/bytes.hpp"

namespace millrace::jsonl {

/// A hash table that compares names of up to 16 bytes as two integers. Every `name` must be padded.
class NameIndex {
 public:
  static constexpr std::uint32_t not_found = UINT32_MAX;

  static std::uint64_t hash_name(std::string_view name) { return Key(name).compute_hash(); }

  /// In the order of insertion.
  std::span<const std::string> get_names() const { return names_; }

  std::uint32_t find_name(std::string_view name) const {
    if (slots_.empty()) return not_found;
    const Key key(name);
    for (std::size_t position = key.compute_hash() >> 32;; ++position) {
      const Slot& slot = slots_[position & position_mask_];
      if (slot.index == not_found) return not_found;
      if (slot.key == key && (name.size() <= Key::max_exact_size || names_[slot.index] == name))
        return slot.index;
    }
  }

  /// Adds a `name` that the table lacks, and returns its index.
  std::uint32_t insert_name(std::string_view name);

 private:
  struct Key {
    static constexpr std::size_t max_exact_size = 16;

    Key() = default;
    explicit Key(std::string_view name)
        : prefix(load<std::uint64_t>(name.data())), size(name.size()) {
      if (size < 8) {
        prefix &= (std::uint64_t{1} << 8 * size) - 1;
      } else {
        suffix = size <= max_exact_size ? load<std::uint64_t>(name.data() + size - 8)
                                        : std::hash<std::string_view>()(name);
      }
    }

    bool operator==(const Key&) const = default;

    std::uint64_t compute_hash() const {
      const Uint128 product = Uint128{prefix ^ 0x2D358DCCAA6C78A5} * (suffix ^ 0x9E3779B97F4A7C15);
      return static_cast<std::uint64_t>(product ^ product >> 64);
    }

    std::uint64_t prefix = 0;
    std::uint64_t suffix = 0;
    std::size_t size = 0;
  };

  struct Slot {
    Key key;
    std::uint32_t index = not_found;
  };

  void insert_slot(const Slot& slot);

  std::vector<Slot> slots_;
  std::size_t position_mask_ = 0;
  std::vector<std::string> names_;
};

}  // namespace millrace::jsonl
