// Summarizes the cells of an output column, and derives a type that holds them all without loss.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "millrace/columnar/schema.hpp"
#include "millrace/util/number.hpp"

namespace millrace {

/// A double represents every integer up to this magnitude.
inline constexpr Int128 max_contiguous_double = Int128{1} << 53;

/// Parses a `text` cell. Returns a null Number if it is empty or not a number.
Number parse_text_cell(std::string_view text, DecimalSeparator separator);

/// As parse_text_cell(), but the result is also null if a numeric column would lose digits or
/// leading zeros of `text`.
Number parse_lossless_number(std::string_view text, DecimalSeparator separator);

/// The derived type does not depend on the order in which cells are added or statistics are merged.
struct ColumnStatistics {
  void add_type(DataType type) { type_mask |= 1U << std::to_underlying(type); }
  bool has_type(DataType type) const { return (type_mask >> std::to_underlying(type) & 1) != 0; }

  /// Records a value, but not its type. `value` must fit a 64-bit integer type.
  void add_integer(Int128 value);
  /// Records a non-null value and its type, which for an integer is int64 if that holds it.
  void add_number(const Number& number);
  /// Records a cell of the string-like `type`. A `text` cell counts as a number if that loses
  /// neither digits nor leading zeros, and as null if it is empty.
  void add_string(DataType type, std::string_view text, DecimalSeparator separator);
  void merge(const ColumnStatistics& other);

  /// Returns the narrowest type that holds all cells exactly, or nullopt if no cell has a type. The
  /// result is never `number` or `text`.
  std::optional<DataType> find_common_type() const;

  /// Returns the type of a column in which no cell has one. `declared` is `text` or `number`.
  DataType choose_default_type(DataType declared) const;

  /// Returns a value of the integer `type` that no cell has, if the statistics show one.
  std::optional<Int128> find_fill_value(DataType type) const;

  /// A bit for each DataType, other than `number` and `text`.
  unsigned type_mask = 0;
  bool has_nulls = false;

  /// Bounds of the integers, clamped to the range of these types.
  std::int64_t min_integer = INT64_MAX;
  std::uint64_t max_integer = 0;
  /// Whether a double would round any of the integers.
  bool has_inexact_integers = false;
  /// Bit `i` is set if an integer has the 64-bit pattern `2^63 + i`. These are the preferred fill
  /// values of both int64 and uint64.
  std::uint64_t used_fill_mask = 0;

  std::uint64_t string_count = 0;
  std::uint64_t total_string_size = 0;
  std::uint64_t max_string_size = 0;
};

}  // namespace millrace
