#include "millrace/formats/parquet/writer/integer_encodings.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <functional>

namespace millrace::parquet_writer {
namespace {

/// The most bits that fit in a word after an incomplete byte.
constexpr unsigned max_packed_bit_width = 56;
constexpr std::size_t delta_block_size = 128;
constexpr std::size_t miniblock_size = 32;
constexpr std::size_t miniblock_count = delta_block_size / miniblock_size;

/// Writes to padded memory, and returns the end. Requires `bit_width <= max_packed_bit_width`.
template <class T>
char* pack_bits(std::span<const T> values, unsigned bit_width, char* output) {
  std::uint64_t word = 0;
  unsigned bit_count = 0;
  for (const T value : values) {
    word |= std::uint64_t{value} << bit_count;
    bit_count += bit_width;
    store(output, word);
    output += bit_count / 8;
    word >>= bit_count & ~7U;
    bit_count %= 8;
  }
  return output + (bit_count != 0 ? 1 : 0);
}

void append_uleb128(std::uint64_t value, Buffer& output) {
  for (; value >= 0x80; value >>= 7) output.push_back(static_cast<char>(value | 0x80));
  output.push_back(static_cast<char>(value));
}

void append_zigzag(std::int64_t value, Buffer& output) {
  append_uleb128(static_cast<std::uint64_t>(value) << 1 ^ static_cast<std::uint64_t>(value >> 63),
                 output);
}

/// `values` starts with the last value of the previous block. `T` is the unsigned physical type.
template <class T>
void append_delta_block(std::span<const std::int64_t> values, Buffer& output) {
  using Signed = std::make_signed_t<T>;
  const std::size_t count = values.size() - 1;
  std::array<T, delta_block_size> deltas;  // NOLINT(*-member-init): the loops below set them.
  Signed min_delta = std::numeric_limits<Signed>::max();
  for (std::size_t index = 0; index < count; ++index) {
    deltas[index] = static_cast<T>(values[index + 1]) - static_cast<T>(values[index]);
    min_delta = std::min(min_delta, static_cast<Signed>(deltas[index]));
  }
  std::fill(deltas.begin() + count, deltas.end(), static_cast<T>(min_delta));
  append_zigzag(min_delta, output);
  char* bit_widths = output.prepare_append(miniblock_count + sizeof deltas);
  char* next = std::fill_n(bit_widths, miniblock_count, 0);
  for (std::size_t begin = 0; begin < count; begin += miniblock_size) {
    const std::span<T, miniblock_size> miniblock(&deltas[begin], miniblock_size);
    T all_bits = 0;
    for (T& delta : miniblock) all_bits |= delta -= static_cast<T>(min_delta);
    const auto bit_width = static_cast<unsigned>(std::bit_width(all_bits));
    if (bit_width <= max_packed_bit_width) {
      *bit_widths++ = static_cast<char>(bit_width);
      next = pack_bits<T>(miniblock, bit_width, next);
    } else {
      *bit_widths++ = 8 * sizeof(T);
      std::memcpy(std::exchange(next, next + miniblock.size_bytes()), miniblock.data(),
                  miniblock.size_bytes());
    }
  }
  output.commit_append(next);
}

}  // namespace

void append_bit_packed(std::span<const std::uint32_t> values, unsigned bit_width, Buffer& output) {
  output.commit_append(pack_bits(values, bit_width, output.prepare_append(values.size_bytes())));
}

void append_hybrid_runs(std::span<const std::uint32_t> values, unsigned bit_width, Buffer& output) {
  // The longest bit-packed run with a header of one byte. A run has groups of 8 values.
  constexpr std::size_t run_size = 504;
  for (std::size_t begin = 0; begin < values.size(); begin += run_size) {
    const auto run = values.subspan(begin, std::min(run_size, values.size() - begin));
    if (std::ranges::adjacent_find(run, std::not_equal_to()) == run.end()) {
      append_repeated_run(run.front(), run.size(), bit_width, output);
      continue;
    }
    const std::size_t group_count = (run.size() + 7) / 8;
    append_uleb128(group_count << 1 | 1, output);
    char* const groups = output.prepare_append(group_count * bit_width);
    char* const end = groups + group_count * bit_width;
    std::fill(pack_bits(run, bit_width, groups), end, 0);
    output.commit_append(end);
  }
}

void append_repeated_run(std::uint32_t value, std::size_t count, unsigned bit_width,
                         Buffer& output) {
  append_uleb128(count << 1, output);
  output.append(as_bytes_view(value).substr(0, (bit_width + 7) / 8));
}

void append_deltas(std::span<const std::int64_t> values, unsigned type_bit_width, Buffer& output) {
  const bool is_narrow = type_bit_width == 32;
  for (const std::size_t size : {delta_block_size, miniblock_count, values.size()})
    append_uleb128(size, output);
  append_zigzag(is_narrow ? static_cast<std::int32_t>(values.front()) : values.front(), output);
  for (std::size_t begin = 0; begin + 1 < values.size(); begin += delta_block_size) {
    const auto block = values.subspan(begin, std::min(delta_block_size + 1, values.size() - begin));
    if (is_narrow) {
      append_delta_block<std::uint32_t>(block, output);
    } else {
      append_delta_block<std::uint64_t>(block, output);
    }
  }
}

}  // namespace millrace::parquet_writer
