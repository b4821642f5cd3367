// Encodes table cells as byte strings whose memcmp order is the order of the cells. A key is the
// concatenation of its cells, each in the encoding of ordered_cell.hpp or in one of these:
//
//   text      EncodingMode::ordered
//   decimal   see Decimal; exact for a literal of any length
//   number    00 if null or NaN; else 01, the nearest double, and an integer's rounding error
//   integer   00 if null or NaN; else the floor, clamped to int64, then 00 if that is the value, or
//             01 and the number. Below int64, the clamped floor is replaced by 01
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <expected>
#include <span>
#include <string>
#include <string_view>

#include "millrace/columnar/ordered_cell.hpp"
#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/read_number.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

/// Builds the keys of one batch: append the cells of each key and call end_key(), then call
/// finish_keys(). Keys are consumed a batch at a time because loading bytes that were just stored
/// stalls the CPU.
class SortKeyEncoder {
 public:
  using Keys = std::span<const std::string_view>;

  /// Invalidates the keys, and frees their buffer if it is large.
  void clear() {
    bytes_.clear_and_shrink();
    key_count_ = 0;
  }

  void append_text(std::string_view text) { encode<EncodingMode::ordered>(bytes_, text); }
  /// `cell` must be trimmed. Accepts what parse_numeric_cell() does, without a limit on the digits.
  std::expected<void, NumberError> append_decimal(std::string_view cell,
                                                  DecimalSeparator separator);
  void append_number(const Number& number);
  /// Orders as append_number() does, with shorter keys for integers and longer ones for fractions.
  void append_integer(const Number& number) {
    if (!number.is_int64()) [[unlikely]]
      return append_non_int64(number);
    char* const end =
        write_ordered_value(bytes_.prepare_append(max_ordered_value_size), number.int64());
    *end = 0;
    bytes_.commit_append(end + 1);
  }
  /// Appends the cell at `row` of `column` as encode_ordered_cell() does.
  void append_cell(const Column& column, std::size_t row) {
    encode_ordered_cell(column, row, bytes_);
  }

  std::size_t get_offset() const { return bytes_.size(); }
  /// Reverses the order of the cells that were appended since get_offset() returned `offset`.
  void reverse_order_from(std::size_t offset) { reverse_order(bytes_, offset); }

  void end_key() { key_ends_[++key_count_] = bytes_.size(); }
  /// The result is valid until clear().
  Keys finish_keys(bool is_descending = false);

 private:
  void append_non_int64(const Number& number);

  Buffer bytes_;
  std::size_t key_count_ = 0;
  std::array<std::size_t, RecordBatch::max_row_count + 1> key_ends_{};
  std::array<std::string_view, RecordBatch::max_row_count> keys_;
};

/// Reads the cells of an ascending key. Decoded text is stored in the key or in `scratch`.
class SortKeyDecoder {
 public:
  SortKeyDecoder(std::string_view key, Arena& scratch) : decoder_(key, scratch) {}

  const char* get_position() const { return decoder_.get_remaining().data(); }

  std::string_view read_text() { return decoder_.read<EncodingMode::ordered, std::string_view>(); }
  /// These return text for messages.
  std::string format_decimal();
  std::string format_number();
  std::string format_integer();

  /// Reads a result of append_cell() for a column of `type`, as a Column of one row in `buffer`.
  Column read_cell(DataType type, ScalarBuffer& buffer) {
    return decode_ordered_cell(decoder_, type, buffer);
  }

 private:
  char read_byte() { return decoder_.read<EncodingMode::ordered, char>(); }

  Decoder decoder_;
};

}  // namespace millrace
