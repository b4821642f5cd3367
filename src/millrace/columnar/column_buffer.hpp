// Allocates the memory behind the Columns that operators compute.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <span>

#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/memory.hpp"

namespace millrace {

/// Returns `count` uninitialized elements in `arena`.
template <class T>
std::span<T> allocate_array(Arena& arena, std::size_t count) {
  std::size_t size = count * sizeof(T) + alignof(T);
  void* begin = arena.allocate(size);
  return {static_cast<T*>(std::align(alignof(T), count * sizeof(T), begin, size)), count};
}

/// Returns a validity bitmap in `arena` whose bit `row` is `is_valid(row)`.
const std::uint64_t* build_validity(std::size_t row_count, Arena& arena, auto is_valid) {
  const std::span words = allocate_array<std::uint64_t>(arena, row_count / 64 + 1);
  std::ranges::fill(words, 0);
  for (std::size_t row = 0; row < row_count; ++row)
    words[row / 64] |= (is_valid(row) ? std::uint64_t{1} : 0) << row % 64;
  return words.data();
}

/// Returns the elements of `values` at `rows`, in `arena`.
template <class T>
std::span<const T> gather_values(std::span<const T> values, std::span<const std::uint16_t> rows,
                                 Arena& arena) {
  const std::span gathered = allocate_array<T>(arena, rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) gathered[i] = values[rows[i]];
  return gathered;
}

/// Returns the cells of `column` at `rows`, in `arena`. String data is not copied, and a dictionary
/// hint is kept.
Column gather_cells(const Column& column, std::span<const std::uint16_t> rows, Arena& arena);

/// The storage of a Column with one row. Each call invalidates the previous result.
class ScalarBuffer {
 public:
  /// `T` must be the C++ type of `type`.
  template <class T>
  Column set_value(DataType type, const T& value) {
    return {type, new (bytes_.data()) T(value), 1};
  }

  Column set_null(DataType type);

 private:
  alignas(FixedPoint) std::array<char, max_cell_size> bytes_{};
};

}  // namespace millrace
