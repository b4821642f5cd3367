// The arguments of mappers and reducers. Each, and every view that it returns, is valid until the
// callback that received it returns; `emit` copies its arguments.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <string>
#include <string_view>

#include "millrace/formats/row_batch.hpp"
#include "millrace/formats/table_options.hpp"
#include "millrace/formats/text/text_block.hpp"
#include "millrace/formats/text/word_tokenizer.hpp"
#include "millrace/runtime/input/split_reader.hpp"
#include "millrace/shuffle/merge.hpp"
#include "millrace/util/counters.hpp"
#include "millrace/util/error.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

class Line {
 public:
  Line(TextBlock& block, std::size_t index, const SplitReader& reader)
      : block_(&block), index_(index), reader_(&reader) {}

  /// Excludes the line terminator.
  std::string_view text() const { return block_->line(index_); }
  Words words() const { return block_->words(index_); }
  /// Calls `visit(std::string_view)` for each word, by the rules of `tokenizer`.
  template <class Visit>
  void for_each_word(WordCutter& tokenizer, Visit&& visit) const {
    for (const std::string_view token : words())
      if (!tokenizer.cut(token, visit)) reject(WordCutter::not_utf8);
  }
  /// Returns the line's offset in its file.
  std::uint64_t offset() const { return block_->line_offset(index_); }
  const Split& split() const { return reader_->split; }

  /// Fails the job with the file, the line number and `reason`.
  [[noreturn]] void reject(std::string_view reason) const {
    reject_line(reader_->source, offset(), reason);
  }

 private:
  TextBlock* block_;
  std::size_t index_;
  const SplitReader* reader_;
};

class Row {
 public:
  Row(const RowBatch& batch, std::size_t index) : batch_(&batch), index_(index) {}

  /// Columns are numbered from 0 in the order in which the job requested them.
  std::string_view operator[](std::size_t column) const { return batch_->column(column)[index_]; }
  /// Returns the row as RowBatch::lines() does.
  std::string_view line() const { return batch_->lines()[index_]; }

 private:
  const RowBatch* batch_;
  std::size_t index_;
};

/// A key's values, streamed: a single-pass range, which need not be iterated to its end.
/// A value is valid until the next is read.
template <class Value>
class Values {
 public:
  class Iterator {
   public:
    using value_type = Value;
    using difference_type = std::ptrdiff_t;

    explicit Iterator(Values* values) : values_(values) {}

    Value& operator*() const { return values_->current_; }
    Value* operator->() const { return &values_->current_; }
    Iterator& operator++() {
      if (!values_->read_next()) values_ = nullptr;
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return values_ == nullptr; }

   private:
    Values* values_;
  };

  Values(GroupReader& group, Arena& scratch)
      : group_(group), scratch_(scratch), decoder_(group.values(), scratch) {}
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;

  Iterator begin() {
    if (std::exchange(is_begun_, true)) throw Error("a key's values can be iterated only once");
    read_next();
    return Iterator(this);
  }
  std::default_sentinel_t end() const { return {}; }

 private:
  bool read_next() {
    if (decoder_.done()) {
      if (!group_.next_record()) return false;
      decoder_ = Decoder(group_.values(), scratch_);
    }
    decoder_.read_into<EncodingMode::unordered>(current_);
    return true;
  }

  GroupReader& group_;
  Arena& scratch_;
  Decoder decoder_;
  Value current_{};
  bool is_begun_ = false;
};

namespace detail {

/// A mapper that converts each row of a batch to a T, whose fields receive the columns in order.
template <class T>
class StructReader {
 public:
  StructReader(ColumnNames columns, Counter& skipped_count)
      : columns_(std::move(columns)), skipped_count_(&skipped_count), numbers_(columns_.size()) {}

  /// Returns the columns whose fields are numbers.
  ColumnNames get_numeric_columns() const {
    ColumnNames names;
    T item{};
    std::size_t column = 0;
    visit_cells(item, column, [&]<class Cell>(Cell& /*cell*/) {
      if constexpr (!Text<Cell>) names.push_back(columns_[column]);
    });
    return names;
  }

  void operator()(const RowBatch& batch, auto& emit) {
    batch_ = &batch;
    for (auto& numbers : numbers_) numbers = {};
    for (row_ = 0; row_ < batch.size(); ++row_) {
      column_ = 0;
      is_complete_ = true;
      visit_cells(item_, column_, [this](auto& cell) { this->read_cell(cell); });
      if (column_ != columns_.size()) throw Error("rows_as() has more columns than fields");
      if (is_complete_) {
        emit(std::as_const(item_));
      } else {
        ++*skipped_count_;
      }
    }
  }

 private:
  /// Calls `visit` for each string or number in `field`, and increments `column` after each.
  template <class Field>
  void visit_cells(Field& field, std::size_t& column, const auto& visit) const {
    if constexpr (Vector<Field>) {
      field.resize(columns_.size() - column);
      for (auto& element : field) visit_cells(element, column, visit);
    } else if constexpr (Compound<Field>) {
      std::apply([&](auto&... fields) { (this->visit_cells(fields, column, visit), ...); },
                 tie_fields(field));
    } else {
      if (column == columns_.size()) throw Error("rows_as() has more fields than columns");
      visit(field);
      ++column;
    }
  }

  template <class Field>
  void read_cell(Field& field) {
    if constexpr (Text<Field>) {
      field = batch_->column(column_)[row_];
    } else {
      static_assert(std::is_arithmetic_v<Field>, "a row's field must be text or a number");
      using Limits = std::numeric_limits<Field>;
      auto& numbers = numbers_[column_];
      if (numbers.empty()) numbers = batch_->parse_numbers(column_, columns_[column_]);
      const Number number = numbers[row_];
      if (number.is_null()) {
        is_complete_ = false;
      } else if constexpr (std::is_floating_point_v<Field>) {
        field = static_cast<Field>(number.to_double());
      } else if (number.is_integer() && number.integer() >= Limits::min() &&
                 number.integer() <= Limits::max()) {
        field = static_cast<Field>(number.integer());
      } else {
        batch_->reject_cell(row_, column_, columns_[column_],
                            "is not an integer in the range of its field");
      }
    }
  }

  ColumnNames columns_;
  Counter* skipped_count_;
  /// For each column, its numbers in the current batch once a field has needed them.
  std::vector<std::span<const Number>> numbers_;
  const RowBatch* batch_ = nullptr;
  std::size_t row_ = 0;
  std::size_t column_ = 0;
  bool is_complete_ = true;
  T item_{};
};

}  // namespace detail
}  // namespace millrace
