// The encoding of one cell in the row codec. A cell starts with a tag, whose low five bits are its
// DataType and whose high three bits are a size code:
//
//   null                  size code 7, and nothing else
//   integer, date, time   the low 1 to 6 bytes (size codes 0 to 5), or all 8 (size code 6)
//   timestamp             the seconds as an integer; 2 * nanoseconds + is_utc (varint)
//   decimal               the low 64 bits as an integer; the scale; the high 64 bits if needed
//   variable-size         size (varint), bytes
//   other                 the cell's bytes in memory
#pragma once

#include <algorithm>
#include <bit>
#include <string_view>

#include "millrace/columnar/schema.hpp"
#include "millrace/util/serialization.hpp"

namespace millrace::cell_codec {

inline constexpr unsigned type_mask = 0x1F;
inline constexpr unsigned null_code = 0xE0;
/// Set in a decimal's scale byte if the high 64 bits follow.
inline constexpr unsigned wide_flag = 0x80;

/// Bounds the encoded size of a `T`, excluding the bytes of a variable-size cell.
template <class T>
inline constexpr std::size_t max_size = 2 + sizeof(T);

inline DataType get_type(char tag) {
  return static_cast<DataType>(static_cast<unsigned char>(tag) & type_mask);
}
inline bool is_null(char tag) { return static_cast<unsigned char>(tag) >= null_code; }

inline char* write_null(char* output, DataType type) {
  *output = static_cast<char>(std::to_underlying(type) | null_code);
  return output + 1;
}

inline char* write_integer(char* output, DataType type, std::int64_t value) {
  const auto magnitude = static_cast<std::uint64_t>(value ^ value >> 63);
  const unsigned code = std::min(static_cast<unsigned>(std::bit_width(magnitude | 1)) / 8, 6U);
  *output = static_cast<char>(std::to_underlying(type) | code << 5);
  store(output + 1, value);
  return output + 2 + code + (code == 6 ? 1 : 0);
}

inline std::int64_t read_integer(const char*& input) {
  const unsigned code = static_cast<unsigned char>(*input) >> 5;
  const unsigned size = code + (code == 6 ? 2 : 1);
  const auto bits = load<std::int64_t>(input + 1);
  input += 1 + size;
  return bits << (64 - 8 * size) >> (64 - 8 * size);
}

/// Writes a cell that is not null to padded memory, and returns the end.
template <class T>
char* write_value(char* output, DataType type, const T& value) {
  if constexpr (std::is_integral_v<T>) {
    return write_integer(output, type, static_cast<std::int64_t>(+value));
  } else if constexpr (std::is_same_v<T, Date>) {
    return write_integer(output, type, value.days);
  } else if constexpr (std::is_same_v<T, Time>) {
    return write_integer(output, type, value.nanoseconds);
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    return put_varint(write_integer(output, type, value.seconds),
                      std::uint64_t{value.nanoseconds} * 2 + (value.is_utc ? 1 : 0));
  } else if constexpr (std::is_same_v<T, FixedPoint>) {
    const auto low = static_cast<std::int64_t>(value.unscaled);
    const bool is_wide = low != value.unscaled;
    output = write_integer(output, type, low);
    *output = static_cast<char>(static_cast<unsigned>(value.scale) | (is_wide ? wide_flag : 0));
    store(output + 1, static_cast<std::int64_t>(value.unscaled >> 64));
    return output + (is_wide ? 9 : 1);
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    *output = static_cast<char>(type);
    return copy_to_padded(put_varint(output + 1, value.size()), value);
  } else {
    *output = static_cast<char>(type);
    store(output + 1, value);
    return output + 1 + sizeof(T);
  }
}

/// Consumes a cell that is not null from padded memory.
template <class T>
T read_value(const char*& input) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(read_integer(input));
  } else if constexpr (std::is_same_v<T, Date>) {
    return {static_cast<std::int32_t>(read_integer(input))};
  } else if constexpr (std::is_same_v<T, Time>) {
    return {read_integer(input)};
  } else if constexpr (std::is_same_v<T, Timestamp>) {
    const std::int64_t seconds = read_integer(input);
    const std::uint64_t fraction = get_varint(input);
    return {seconds, static_cast<std::uint32_t>(fraction / 2), fraction % 2 != 0};
  } else if constexpr (std::is_same_v<T, FixedPoint>) {
    Int128 unscaled = read_integer(input);
    const unsigned scale = static_cast<unsigned char>(*input++);
    if ((scale & wide_flag) != 0) {
      unscaled = Int128{load<std::int64_t>(std::exchange(input, input + 8))} << 64 |
                 static_cast<std::uint64_t>(unscaled);
    }
    return {unscaled, static_cast<std::int32_t>(scale & ~wide_flag)};
  } else if constexpr (std::is_same_v<T, std::string_view>) {
    const std::size_t size = get_varint(++input);
    return {std::exchange(input, input + size), size};
  } else {
    return load<T>(std::exchange(input, input + 1 + sizeof(T)) + 1);
  }
}

}  // namespace millrace::cell_codec
