// The self-describing encoding of the cells of a `nested` column. A value is one of:
//
//   scalar or null   a cell of the row codec
//   list             | tag | size (4 bytes) | value ... |
//   struct           | tag | size (4 bytes) | name size (varint), name, value ... |
//   map              | tag | size (4 bytes) | key value, value ... |
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Encodes one nested value at a time, in depth-first order.
class NestedWriter {
 public:
  void begin_container(NestedKind kind);
  void end_container();

  /// Must precede each value in a struct.
  void append_name(std::string_view name);

  void append_null();
  /// Appends the cell at `row` of `column`, which may be null or nested.
  void append_cell(const Column& column, std::size_t row);

  /// `T` is the C++ type of a fixed-size DataType.
  template <class T>
  void append_value(const T& value) {
    append_cell({data_type_of<T>, &value, 1}, 0);
  }
  /// `type` must be variable-size.
  void append_string(DataType type, std::string_view bytes) { append_cell({type, &bytes, 1}, 0); }

  /// Moves the value to `arena`, and starts the next one. All containers must be ended.
  std::string_view finish_value(Arena& arena);

 private:
  Buffer bytes_;
  /// The offset of the first child of each open container.
  std::vector<std::size_t> open_offsets_;
};

/// Reads a sequence of values: a non-null cell of a `nested` column, which is one value, or the
/// children of a container. Each `read_` function consumes what it returns.
class NestedCursor {
 public:
  /// `bytes` must be padded.
  explicit NestedCursor(std::string_view bytes)
      : next_(bytes.data()), end_(bytes.data() + bytes.size()) {}

  bool is_at_end() const { return next_ == end_; }

  /// Returns the kind of the next value, or nullopt if it is a scalar or null.
  std::optional<NestedKind> peek_kind() const;

  /// Must precede each value in a struct.
  std::string_view read_name();

  /// Returns a cursor over the children of the next value, which must be a container.
  NestedCursor read_children();

  /// Returns the next value as a Column of one row in `buffer`. A container has the type `nested`,
  /// and the type of a null is unspecified.
  Column read_cell(ScalarBuffer& buffer);

 private:
  const char* next_;
  const char* end_;
};

}  // namespace millrace
