// Converts the JSON values of a column to typed cells.
#pragma once

#include <array>

#include "millrace/formats/jsonl/nested_converter.hpp"
#include "millrace/formats/jsonl/projection.hpp"

namespace millrace::jsonl {

/// The values of consecutive rows.
struct ValueRange {
  const Value& operator[](std::size_t row) const { return first[row * stride]; }

  const Value* first = nullptr;
  std::size_t stride = 0;
  std::size_t row_count = 0;
};

/// If the schema is that of a sample, a value may not have the declared type. It then keeps its
/// own, and a batch ends where the type changes, so that no cell depends on the split boundaries.
class ColumnDecoder {
 public:
  explicit ColumnDecoder(const Field& declared);

  /// Returns the number of leading `values` that one Column can hold, which is at least 1.
  std::size_t count_compatible_values(const ValueRange& values) const;

  /// `values` must be compatible, and in the block of `cursor`. The result is in the block's text
  /// or in `arena`.
  Column decode_values(const ValueRange& values, Cursor cursor, Arena& arena);

 private:
  DataType choose_cell_type(ValueKind kind) const;

  /// Returns the type of a Column with the kinds of `kind_mask`, or nullopt if there is none.
  std::optional<DataType> find_common_type(unsigned kind_mask) const;

  DataType declared_type_;
  NestedConverter nested_converter_;
};

}  // namespace millrace::jsonl
