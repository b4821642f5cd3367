// The interfaces through which a job reads broadcast files, archives and hash tables.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/formats/table_options.hpp"
#include "millrace/formats/text/word_tokenizer.hpp"
#include "millrace/util/hash_index.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {

namespace detail {

/// The start of a row of a BroadcastHashTable. Offsets are relative to the header:
///
///   | header | end offset of each field | fields | text of a long key |
struct HashTableRow {
  static constexpr std::size_t alignment = alignof(PackedKey);

  PackedKey key;
  /// The distance to the next row with this key, in units of `alignment`, or 0.
  std::uint32_t next_distance = 0;
  std::uint32_t first_field_offset = 0;
};

}  // namespace detail

/// A row of a cached table, or a miss, whose fields are all empty. Valid as long as its table.
class Match {
  using Row = detail::HashTableRow;

 public:
  Match() = default;

  explicit operator bool() const { return row_ != miss_; }

  /// Fields are numbered from 0 in the order in which the job requested them.
  std::string_view operator[](std::size_t field) const {
    const char* const row = std::bit_cast<const char*>(row_);
    const auto offsets = load<std::array<std::uint32_t, 2>>(
        row + offsetof(Row, first_field_offset) + field * sizeof(std::uint32_t));
    return {row + offsets[0], offsets[1] - offsets[0]};
  }

  /// Returns the next row with the same key, in file order.
  Match next() const {
    const char* const row = std::bit_cast<const char*>(row_) + row_->next_distance * Row::alignment;
    return {row_->next_distance == 0 ? miss_ : std::bit_cast<const Row*>(row), miss_};
  }

 private:
  friend class Lookup;
  Match(const Row* row, const Row* miss) : row_(row), miss_(miss) {}

  const Row* row_ = nullptr;
  const Row* miss_ = nullptr;
};

/// A handle to a cached set or table. It is cheap to copy, and valid as long as its CacheFile.
class Lookup {
 public:
  /// Returns the number of distinct keys.
  std::size_t size() const { return key_count_; }

  Match find(std::string_view key) const {
    return get_match(index_->find(trims_keys_ ? trim_whitespace(key) : key));
  }
  bool contains(std::string_view key) const { return static_cast<bool>(find(key)); }

  /// Returns find() of each key. It overlaps the cache misses, which makes it several times as fast
  /// for a table that exceeds the CPU cache.
  std::vector<Match> find_many(std::span<const std::string_view> keys) const;

 private:
  friend class BroadcastHashTable;
  using Row = detail::HashTableRow;

  Lookup(const char* rows, const HashIndex& index, std::size_t key_count, bool trims_keys)
      : rows_(rows), index_(&index), key_count_(key_count), trims_keys_(trims_keys) {}

  /// Row 0 is the miss.
  Match get_match(std::uint32_t row) const {
    return {std::bit_cast<const Row*>(rows_ + row * Row::alignment),
            std::bit_cast<const Row*>(rows_)};
  }

  const char* rows_;
  const HashIndex* index_;
  std::size_t key_count_;
  bool trims_keys_;
};

/// A file that rank 0 has read and broadcast into shared memory on each node. No member function is
/// collective, so mappers and reducers may call them. Each hash table is built once per node.
class CacheFile {
 public:
  virtual ~CacheFile() = default;

  virtual const std::string& path() const = 0;
  /// Returns the file's raw bytes. The other functions decompress and decode them, as for input.
  virtual std::string_view bytes() const = 0;

  /// Returns the set of non-empty lines. Whitespace around a line or a lookup key is ignored.
  virtual Lookup as_set() const = 0;

  /// Returns the set of words, which are split as by Line::words() and then by `rules`.
  virtual Lookup as_word_set(WordRules rules = {}) const = 0;

  /// Returns the rows, indexed by the column `key`, with the text of the columns `fields`.
  /// Whitespace around keys is ignored, and an empty or null key matches nothing. A first row that
  /// may or may not be a header is data.
  virtual Lookup as_table(const std::string& key, const ColumnNames& fields,
                          const TableOptions& options = {}) const = 0;
};

/// An archive that rank 0 has unpacked and broadcast into shared memory on each node. No member
/// function is collective.
class CacheArchive {
 public:
  virtual ~CacheArchive() = default;

  virtual const std::string& path() const = 0;

  /// Returns the sorted paths of its files.
  virtual std::vector<std::string> names() const = 0;

  /// Returns the file at the path `name` in the archive, or null if there is none.
  virtual const CacheFile* find(const std::string& name) const = 0;
  /// As find(), but a miss throws an Error that lists some of the names.
  virtual const CacheFile& member(const std::string& name) const = 0;

  /// Returns a scratch directory that contains the members until the job ends. The first rank on
  /// each node to call this extracts them.
  virtual std::string folder() const = 0;
};

}  // namespace millrace
