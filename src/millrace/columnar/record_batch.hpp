// The unit in which table rows pass between readers, operators and writers. Columns and batches are
// views: the producer owns the memory, which stays valid until it produces the next batch.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "millrace/columnar/schema.hpp"

namespace millrace {

struct DictionaryHint;

/// A contiguous array of cells of one type, with an optional validity bitmap.
class Column {
 public:
  Column() = default;

  /// `values` is an array of the C++ type that visit_type() gives for `type`. Bit `i` of `validity`
  /// is 0 if row `i` is null, as in Apache Arrow; without a bitmap no row is. A null cell of a
  /// variable-size type must be an empty view, and one of type `number` must be a null Number.
  Column(DataType type, const void* values, std::size_t size,
         const std::uint64_t* validity = nullptr)
      : values_(values), validity_(validity), size_(size), type_(type) {}

  DataType type() const { return type_; }
  std::size_t size() const { return size_; }

  /// `T` must be the C++ type of type(). The value of a null cell is unspecified.
  template <class T>
  std::span<const T> get_values() const {
    return {static_cast<const T*>(values_), size_};
  }

  /// Null if every row is valid.
  const std::uint64_t* get_validity() const { return validity_; }

  bool is_null(std::size_t row) const {
    return validity_ != nullptr && (validity_[row / 64] >> row % 64 & 1) == 0;
  }

  /// Null unless the producer also has the cells in dictionary encoding.
  const DictionaryHint* get_dictionary() const { return dictionary_; }
  /// `dictionary` is borrowed.
  void set_dictionary(const DictionaryHint* dictionary) { dictionary_ = dictionary; }

 private:
  const void* values_ = nullptr;
  const DictionaryHint* dictionary_ = nullptr;
  const std::uint64_t* validity_ = nullptr;
  std::size_t size_ = 0;
  DataType type_ = DataType::text;
};

/// A second representation of a Column, which lets an operator process each distinct value once.
/// The Column has its values regardless, so an operator may ignore this.
struct DictionaryHint {
  /// A result of allocate_dictionary_id(). Hints with equal ids have equal `values`.
  std::uint64_t id = 0;
  /// Has the column's type and no nulls. It can exceed RecordBatch::max_row_count.
  Column values{};
  /// An index into `values` for each row. It is unspecified for a null cell.
  std::span<const std::int32_t> indexes{};
};

/// Returns a nonzero id that is unique in this process.
std::uint64_t allocate_dictionary_id();

/// Maps a row of the current batch to its position in the input, for error messages.
class RowLocator {
 public:
  /// Throws an Error with the file, the line or row number of `row`, and `reason`.
  [[noreturn]] virtual void reject_row(std::size_t row, std::string_view reason) const = 0;

 protected:
  ~RowLocator() = default;
};

/// Up to `max_row_count` consecutive rows, stored by column.
///
/// A column's type can differ from its field's, and between batches, because the files of one input
/// need not agree on it. The field's type is that of the first file.
struct RecordBatch {
  static constexpr std::size_t max_row_count = 512;

  /// Calls `visit(row)` for each selected row, in order.
  void for_each_row(auto&& visit) const {
    if (selection) {
      for (const std::size_t row : *selection) visit(row);
    } else {
      for (std::size_t row = 0; row < row_count; ++row) visit(row);
    }
  }

  std::size_t get_selected_count() const { return selection ? selection->size() : row_count; }

  const Schema* schema = nullptr;
  std::span<const Column> columns{};
  /// The size of each column, including the rows that are not selected.
  std::size_t row_count = 0;
  /// The ascending indexes of the rows that passed all filters. Without it, all rows did.
  std::optional<std::span<const std::uint16_t>> selection{};
  /// For text input, the raw line of each row; otherwise empty.
  std::span<const std::string_view> lines{};
  /// Null if the rows no longer correspond to input rows.
  const RowLocator* locator = nullptr;
};

}  // namespace millrace
