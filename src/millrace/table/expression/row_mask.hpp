// A set of the rows of a RecordBatch.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "millrace/columnar/record_batch.hpp"

namespace millrace::expression {

/// It has the layout of a validity bitmap.
class RowMask {
 public:
  /// Returns the rows below `row_count`.
  static RowMask from_count(std::size_t row_count) {
    RowMask mask;
    std::fill_n(mask.words_.begin(), row_count / 64, ~std::uint64_t{0});
    if (row_count % 64 != 0) mask.words_[row_count / 64] = (std::uint64_t{1} << row_count % 64) - 1;
    return mask;
  }

  static RowMask from_selection(const RecordBatch& batch) {
    if (!batch.selection) return from_count(batch.row_count);
    RowMask mask;
    for (const std::size_t row : *batch.selection)
      mask.words_[row / 64] |= std::uint64_t{1} << row % 64;
    return mask;
  }

  bool operator==(const RowMask&) const = default;
  bool empty() const { return *this == RowMask(); }
  std::size_t size() const {
    std::size_t count = 0;
    for (const std::uint64_t word : words_) count += static_cast<std::size_t>(std::popcount(word));
    return count;
  }
  bool contains(std::size_t row) const { return (words_[row / 64] >> row % 64 & 1) != 0; }
  bool includes(const RowMask& other) const { return (other - *this).empty(); }
  void erase(std::size_t row) { words_[row / 64] &= ~(std::uint64_t{1} << row % 64); }

  RowMask& operator|=(const RowMask& other) {
    for (std::size_t i = 0; i < words_.size(); ++i) words_[i] |= other.words_[i];
    return *this;
  }

  friend RowMask operator-(RowMask left, const RowMask& right) {
    for (std::size_t i = 0; i < left.words_.size(); ++i) left.words_[i] &= ~right.words_[i];
    return left;
  }

  /// Returns the rows in which `column` is not null. A column of one row is a constant.
  RowMask select_valid(const Column& column) const {
    if (column.get_validity() == nullptr) return *this;
    if (column.size() == 1) return column.is_null(0) ? RowMask() : *this;
    RowMask valid = *this;
    for (std::size_t i = 0; i * 64 < column.size(); ++i)
      valid.words_[i] &= column.get_validity()[i];
    return valid;
  }

  /// Returns the rows for which `predicate(row)` holds. It does not branch on the result.
  RowMask select_rows(auto predicate) const {
    RowMask selected;
    for (std::size_t i = 0; i < words_.size(); ++i) {
      std::uint64_t word = 0;
      for (std::uint64_t bits = words_[i]; bits != 0; bits &= bits - 1) {
        const auto bit = static_cast<std::size_t>(std::countr_zero(bits));
        word |= static_cast<std::uint64_t>(predicate(i * 64 + bit)) << bit;
      }
      selected.words_[i] = word;
    }
    return selected;
  }

  /// Calls `visit(row)` in ascending order. It may erase that row.
  void for_each_row(auto visit) const {
    for (std::size_t i = 0; i < words_.size(); ++i) {
      for (std::uint64_t bits = words_[i]; bits != 0; bits &= bits - 1)
        visit(i * 64 + static_cast<std::size_t>(std::countr_zero(bits)));
    }
  }

  const auto& get_words() const { return words_; }

 private:
  std::array<std::uint64_t, RecordBatch::max_row_count / 64> words_{};
};

}  // namespace millrace::expression
