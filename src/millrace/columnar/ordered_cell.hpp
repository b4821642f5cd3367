// An order-preserving, prefix-free encoding of typed cells, for sort and group keys.
#pragma once

#include "millrace/columnar/column_buffer.hpp"
#include "millrace/columnar/record_batch.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace {

namespace detail {

/// A cell starts with one of these, except that an integer's size is merged into its tag.
inline constexpr char ordered_null_tag = 0;
inline constexpr char ordered_value_tag = 1;
inline constexpr int ordered_integer_tag = 0x10;

/// Writes `ordered_integer_tag + n`, or `ordered_integer_tag - 1 - n` for a negative value, and
/// then the `n` low bytes of `bits` in big-endian order. `sign` is -1 or 0.
inline char* write_ordered_integer(char* output, std::uint64_t bits, std::int64_t sign) {
  const int size = 8 - std::countl_zero((bits ^ static_cast<std::uint64_t>(sign)) | 1) / 8;
  output[0] = static_cast<char>(ordered_integer_tag + (size ^ sign));
  store(output + 1, std::byteswap(bits << (64 - 8 * size)));
  return output + 1 + size;
}

inline char* write_ordered_integer(char* output, std::int64_t value) {
  return write_ordered_integer(output, static_cast<std::uint64_t>(value), value >> 63);
}

char* write_ordered_number(char* output, const Number& number);
char* write_ordered_fixed_point(char* output, const FixedPoint& value);

}  // namespace detail

inline constexpr std::size_t max_ordered_value_size = 20;

/// Writes a fixed-size cell that is not null to padded memory, and returns the end.
template <class T>
char* write_ordered_value(char* output, const T& value) {
  if constexpr (std::is_unsigned_v<T>) {
    return detail::write_ordered_integer(output, value, 0);
  } else if constexpr (std::is_integral_v<T>) {
    return detail::write_ordered_integer(output, value);
  } else if constexpr (std::is_floating_point_v<T>) {
    const T normalized = std::isnan(value) ? std::numeric_limits<T>::quiet_NaN() : value + T{0};
    const auto bits = std::bit_cast<detail::FloatBits<T>>(normalized);
    constexpr auto sign_bit = detail::FloatBits<T>{1} << (8 * sizeof(T) - 1);
    const auto ordered = (bits & sign_bit) != 0 ? ~bits : bits | sign_bit;
    *output = detail::ordered_value_tag;
    store(output + 1, std::byteswap(ordered));
    return output + 1 + sizeof(T);
  } else if constexpr (std::is_same_v<T, Number>) {
    return detail::write_ordered_number(output, value);
  } else if constexpr (std::is_same_v<T, FixedPoint>) {
    return detail::write_ordered_fixed_point(output, value);
  } else if constexpr (std::is_same_v<T, Date>) {
    return detail::write_ordered_integer(output, value.days);
  } else if constexpr (std::is_same_v<T, Time>) {
    return detail::write_ordered_integer(output, value.nanoseconds);
  } else {
    return put_varint(detail::write_ordered_integer(output, value.seconds),
                      std::uint64_t{value.nanoseconds} * 2 + (value.is_utc ? 1 : 0));
  }
}

/// Appends the cell at `row` of `column`, of any type. Encoded cells of one type, and for decimals
/// of one scale, compare by value under memcmp. A null is first and NaN is last; -0 becomes 0.
void encode_ordered_cell(const Column& column, std::size_t row, Buffer& output);

/// Consumes an encoded cell of `type`, and returns it as a Column of one row in `buffer`.
Column decode_ordered_cell(Decoder& input, DataType type, ScalarBuffer& buffer);

}  // namespace millrace
