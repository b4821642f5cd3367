// The hash table of a column chunk's dictionary encoding.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "millrace/util/hash_index.hpp"

namespace millrace::parquet_writer {

/// Numbers distinct byte strings from 0, in order of first appearance.
class Dictionary {
 public:
  /// Appends the number of each of `values` to `indexes`, and the values that are new to
  /// `new_values`. `batch` is scratch space, and its size limits that of `values`.
  void add_values(std::span<const std::string_view> values, HashIndex::Batch& batch,
                  std::vector<std::uint32_t>& indexes, std::vector<std::string_view>& new_values);

  std::size_t size() const { return keys_.size() - 1; }

  void clear();

 private:
  void grow_to(std::size_t capacity);
  std::uint32_t add_key(const PackedKey& key, std::uint64_t hash, std::string_view stored_text);

  /// HashIndex reserves the first. Only grow_to() reallocates them.
  std::vector<PackedKey> keys_ = std::vector<PackedKey>(1);
  Arena long_values_;
  HashIndex index_;
};

}  // namespace millrace::parquet_writer
