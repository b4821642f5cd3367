// The minimum and maximum of a column chunk, for its statistics.
#pragma once

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>

#include "millrace/formats/parquet/writer_entries.hpp"

namespace millrace::parquet_writer {

/// Compares physical values in the sort order of their logical type. A chunk has no bounds if it
/// has a NaN, which readers order differently, or if a bound is a long string.
class ValueBounds {
 public:
  explicit ValueBounds(const ColumnLayout& layout);

  void add_integers(std::span<const std::int64_t> values);
  template <class T>
  void add_floats(std::span<const T> values) {
    for (const double value : values) {
      min_float_ = std::min(min_float_, value);
      max_float_ = std::max(max_float_, value);
      is_unordered_ |= value != value;
    }
  }
  void add_byte_arrays(std::span<const std::string_view> values);

  /// Sets the bounds of `chunk`, whose counts must be final.
  void write_to(ChunkMetadata& chunk) const;

 private:
  struct ByteArrayBound {
    /// The first 8 bytes as a big-endian number. It decides most comparisons.
    std::uint64_t prefix = 0;
    std::string bytes{};
  };

  PhysicalType physical_type_;
  bool is_unordered_;
  /// Is XORed with integers and prefixes, so that they compare as unsigned numbers.
  std::uint64_t sign_mask_ = 0;
  std::uint64_t min_integer_ = UINT64_MAX;
  std::uint64_t max_integer_ = 0;
  double min_float_ = std::numeric_limits<double>::infinity();
  double max_float_ = -std::numeric_limits<double>::infinity();
  bool has_byte_arrays_ = false;
  ByteArrayBound min_bytes_;
  ByteArrayBound max_bytes_;
};

}  // namespace millrace::parquet_writer
