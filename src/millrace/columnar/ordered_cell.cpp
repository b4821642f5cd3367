#include "millrace/columnar/ordered_cell.hpp"

namespace millrace {
namespace {

/// The tags of a decimal below and above the range of int64. The 16 bytes of its value follow.
constexpr char negative_wide_tag = 1;
constexpr char positive_wide_tag = 0x7F;

char read_tag(Decoder& input) { return input.read<EncodingMode::ordered, char>(); }

/// Shifts the next `size` bytes into `bits`.
Int128 read_big_endian(Decoder& input, Int128 bits, int size) {
  for (; size > 0; --size) bits = bits << 8 | static_cast<unsigned char>(read_tag(input));
  return bits;
}

Int128 read_ordered_integer(Decoder& input, char tag) {
  const int sign = tag < detail::ordered_integer_tag ? -1 : 0;
  return read_big_endian(input, sign, (tag - detail::ordered_integer_tag) ^ sign);
}

Number read_ordered_number(Decoder& input) {
  const auto nearest = input.read<EncodingMode::ordered, double>();
  const Int128 error = read_ordered_integer(input, read_tag(input));
  if (!(std::abs(nearest) <= 0x1p95) || nearest != std::trunc(nearest)) return Number(nearest);
  const Int128 integer = static_cast<Int128>(nearest) + error;
  return integer >> 95 > 0 ? Number(nearest) : Number::from_int128(integer);
}

/// Reads the bytes that follow `tag`.
template <class T>
T read_ordered_value(Decoder& input, char tag) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(read_ordered_integer(input, tag));
  } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, std::string_view>) {
    return input.read<EncodingMode::ordered, T>();
  } else if constexpr (std::is_same_v<T, Number>) {
    return read_ordered_number(input);
  } else if constexpr (std::is_same_v<T, FixedPoint>) {
    const bool is_wide = tag == negative_wide_tag || tag == positive_wide_tag;
    return {is_wide ? read_big_endian(input, 0, 16) : read_ordered_integer(input, tag),
            input.read<EncodingMode::ordered, std::uint8_t>()};
  } else if constexpr (std::is_same_v<T, Date>) {
    return {read_ordered_value<std::int32_t>(input, tag)};
  } else if constexpr (std::is_same_v<T, Time>) {
    return {read_ordered_value<std::int64_t>(input, tag)};
  } else {
    const auto seconds = read_ordered_value<std::int64_t>(input, tag);
    const auto fraction = input.read<EncodingMode::ordered, std::uint32_t>();
    return {seconds, fraction / 2, fraction % 2 != 0};
  }
}

}  // namespace

/// Writes the nearest double and an integer's rounding error, so 1 and 1.0 have one encoding.
char* detail::write_ordered_number(char* output, const Number& number) {
  if (number.is_null()) {
    *output = ordered_null_tag;
    return output + 1;
  }
  const double nearest = number.to_double();
  const Int128 error = number.is_integer() ? number.integer() - static_cast<Int128>(nearest) : 0;
  return write_ordered_integer(write_ordered_value(output, nearest),
                               static_cast<std::int64_t>(error));
}

char* detail::write_ordered_fixed_point(char* output, const FixedPoint& value) {
  if (const auto low = static_cast<std::int64_t>(value.unscaled); low == value.unscaled) {
    output = write_ordered_integer(output, low);
  } else {
    *output = value.unscaled < 0 ? negative_wide_tag : positive_wide_tag;
    store(output + 1, std::byteswap(static_cast<Uint128>(value.unscaled)));
    output += 1 + sizeof(Uint128);
  }
  *output = static_cast<char>(value.scale);
  return output + 1;
}

void encode_ordered_cell(const Column& column, std::size_t row, Buffer& output) {
  if (column.is_null(row)) return output.push_back(detail::ordered_null_tag);
  visit_type(column.type(), [&]<class T> {
    const T& value = column.get_values<T>()[row];
    if constexpr (std::is_same_v<T, std::string_view>) {
      output.push_back(detail::ordered_value_tag);
      encode<EncodingMode::ordered>(output, value);
    } else {
      output.commit_append(
          write_ordered_value(output.prepare_append(max_ordered_value_size), value));
    }
  });
}

Column decode_ordered_cell(Decoder& input, DataType type, ScalarBuffer& buffer) {
  const char tag = read_tag(input);
  if (tag == detail::ordered_null_tag) return buffer.set_null(type);
  return visit_type(
      type, [&]<class T> { return buffer.set_value(type, read_ordered_value<T>(input, tag)); });
}

}  // namespace millrace
