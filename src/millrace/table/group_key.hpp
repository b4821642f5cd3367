// The encoding of group keys. A key is the concatenation of its cells, and memcmp orders keys as
// the output does. A decimal, temporal, binary or nested cell is encoded as in ordered_cell.hpp.
// Any other is encoded by its canonical text, so that files of different types share groups:
//
//   00                          null, or empty untyped text
//   01                          an empty string, or the bin of -inf
//   02, Decimal, text           a number below the range of int64
//   integer, 00                 an int64 in canonical form
//   floor, 01, Decimal, text    any other number in that range
//   1E, Decimal, text           a number above that range
//   1F                          the bin of inf
//   20, text                    any other text
//
// This orders numbers by value, yet keeps `7` and `007` distinct. The last cell of a key has no
// terminator, so that common keys fit in a PackedKey.
#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/table/bins.hpp"
#include "millrace/util/memory.hpp"

namespace millrace::table {

/// Encodes and decodes one column of the group keys, a batch at a time.
class GroupCellCodec {
 public:
  using Cells = std::span<const std::string_view>;

  /// `type` is the declared type of the key.
  GroupCellCodec(DataType type, bool is_last, std::optional<Bins> bins = std::nullopt)
      : type_(type), is_last_(is_last), bins_(bins) {}

  /// Whether encode_cells() requires a column of the declared type.
  bool requires_declared_type() const { return has_ordered_cells() || type_ == DataType::json; }

  /// Returns the encoding of each cell, in `arena`. With bins, a cell is a Number: the index of its
  /// bin, or an infinity.
  Cells encode_cells(const Column& column, DecimalSeparator separator, Arena& arena) const;

  /// Removes the first cell from each of `keys`, which must be padded, and returns those cells.
  /// They have the declared type, unless they come from a file that has another. In that case, the
  /// result is nullopt if there are several keys.
  std::optional<Column> decode_cells(std::span<std::string_view> keys, Arena& arena) const;

 private:
  bool has_ordered_cells() const { return type_ >= DataType::decimal && !is_string_like(type_); }
  Column decode_ordered_cells(std::span<std::string_view> keys, Arena& arena) const;
  Column decode_strings(std::span<std::string_view> keys, Arena& arena) const;
  std::optional<Column> decode_numbers(std::span<std::string_view> keys, Arena& arena) const;

  DataType type_;
  bool is_last_;
  std::optional<Bins> bins_;
};

/// Returns the keys that consist of one cell of each of `columns`, or `key_count` empty keys.
GroupCellCodec::Cells concatenate_cells(std::span<const GroupCellCodec::Cells> columns,
                                        std::size_t key_count, Arena& arena);

/// Returns `numbers` as a column of the numeric `type`. If that cannot hold some number exactly,
/// the result is nullopt or, for a single number, a column of the type `number`.
std::optional<Column> narrow_numbers(std::span<const Number> numbers, DataType type, Arena& arena);

}  // namespace millrace::table
