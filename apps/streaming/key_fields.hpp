// Hadoop's `-k` key field options, its partitioners and KeyFieldBasedComparator.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "streaming/millrace_api.hpp"

namespace apps::streaming {

/// One `-k F[.C][nr][,F[.C][nr]]`. Indices are 1-based. A `last_field` or `last_byte` of 0 means
/// the end of the key or field.
struct KeyRange {
  std::size_t first_field = 1;
  std::size_t first_byte = 1;
  std::size_t last_field = 0;
  std::size_t last_byte = 0;
  bool is_numeric = false;
  bool is_reversed = false;
};

struct KeyFields {
  /// Throws if a `-k` is malformed. If `options` is empty, so is `ranges`.
  KeyFields(std::string_view options, std::string field_separator);

  /// Returns nullopt if `range` starts beyond the end of `key`.
  std::optional<std::string_view> extract_range(std::string_view key, const KeyRange& range) const;

  /// Appends a prefix-free encoding of `key` whose byte order is KeyFieldBasedComparator's order.
  void append_sort_key(mr::Buffer& buffer, std::string_view key) const;

  std::vector<KeyRange> ranges;
  std::string separator;
};

class Partitioner {
 public:
  enum class Kind { text_hash, number_hash, key_fields };

  /// `number_hash` requires decimal integer keys. Only `key_fields` uses `fields`.
  Partitioner(std::uint32_t partition_count, Kind kind, KeyFields fields)
      : partition_count_(partition_count), kind_(kind), fields_(std::move(fields)) {}

  std::uint32_t operator()(std::string_view key) const {
    return partition_count_ == 1 ? 0 : (hash_key(key) & 0x7FFF'FFFF) % partition_count_;
  }

 private:
  std::uint32_t hash_key(std::string_view key) const;

  std::uint32_t partition_count_;
  Kind kind_;
  KeyFields fields_;
};

}  // namespace apps::streaming
