// Parquet's encodings of integer sequences. libparquet's encoders take one value per call, which
// costs several times as much as these loops.
#pragma once

#include <cstdint>
#include <span>

#include "millrace/util/memory.hpp"

namespace millrace::parquet_writer {

/// Appends the low `bit_width` bits of each value. That is PLAIN for booleans.
void append_bit_packed(std::span<const std::uint32_t> values, unsigned bit_width, Buffer& output);

/// These append runs of the RLE and bit-packing hybrid, for levels and dictionary indexes.
void append_hybrid_runs(std::span<const std::uint32_t> values, unsigned bit_width, Buffer& output);
void append_repeated_run(std::uint32_t value, std::size_t count, unsigned bit_width,
                         Buffer& output);

/// Appends DELTA_BINARY_PACKED for a physical type of `type_bit_width` bits, in which the deltas
/// wrap around. `values` must not be empty.
void append_deltas(std::span<const std::int64_t> values, unsigned type_bit_width, Buffer& output);

}  // namespace millrace::parquet_writer
