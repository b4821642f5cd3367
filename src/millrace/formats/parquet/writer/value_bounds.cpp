#include "millrace/formats/parquet/writer/value_bounds.hpp"

#include <algorithm>
#include <bit>

#include "millrace/util/hash_index.hpp"

namespace millrace::parquet_writer {
namespace {

/// Limits the size of the footer.
constexpr std::size_t max_bound_size = 128;

}  // namespace

ValueBounds::ValueBounds(const ColumnLayout& layout)
    : physical_type_(layout.physical_type), is_unordered_(!layout.is_ordered) {
  const bool is_signed = physical_type_ >= PhysicalType::byte_array
                             ? layout.annotation == Annotation::decimal
                             : layout.annotation != Annotation::unsigned_integer;
  if (is_signed) sign_mask_ = std::uint64_t{1} << 63;
}

void ValueBounds::add_integers(std::span<const std::int64_t> values) {
  std::uint64_t min = min_integer_;
  std::uint64_t max = max_integer_;
  for (const std::int64_t value : values) {
    min = std::min(min, static_cast<std::uint64_t>(value) ^ sign_mask_);
    max = std::max(max, static_cast<std::uint64_t>(value) ^ sign_mask_);
  }
  min_integer_ = min;
  max_integer_ = max;
}

void ValueBounds::add_byte_arrays(std::span<const std::string_view> values) {
  for (const std::string_view value : values) {
    const std::uint64_t prefix = std::byteswap(load_leading_bytes(value).low) ^ sign_mask_;
    if (prefix > min_bytes_.prefix && prefix < max_bytes_.prefix) [[likely]]
      continue;
    const std::string_view bytes = value.substr(0, max_bound_size + 1);
    const auto compare_with = [&](const ByteArrayBound& bound) {
      return prefix != bound.prefix ? prefix <=> bound.prefix : bytes <=> bound.bytes;
    };
    const auto assign_to = [&](ByteArrayBound& bound) {
      bound.prefix = prefix;
      bound.bytes = bytes;
    };
    if (!has_byte_arrays_ || std::is_lt(compare_with(min_bytes_))) assign_to(min_bytes_);
    if (!has_byte_arrays_ || std::is_gt(compare_with(max_bytes_))) assign_to(max_bytes_);
    has_byte_arrays_ = true;
  }
}

void ValueBounds::write_to(ChunkMetadata& chunk) const {
  chunk.has_bounds = !is_unordered_ && chunk.null_count != chunk.level_count &&
                     std::max(min_bytes_.bytes.size(), max_bytes_.bytes.size()) <= max_bound_size;
  if (!chunk.has_bounds) return;
  const auto set_bounds = [&]<class T>(auto min, auto max) {
    chunk.min = as_bytes_view(static_cast<T>(min));
    chunk.max = as_bytes_view(static_cast<T>(max));
  };
  const std::uint64_t min_integer = min_integer_ ^ sign_mask_;
  const std::uint64_t max_integer = max_integer_ ^ sign_mask_;
  // A bound of zero must include both zeros.
  const double min_float = min_float_ == 0 ? -0.0 : min_float_;
  const double max_float = max_float_ == 0 ? 0.0 : max_float_;
  switch (physical_type_) {
    case PhysicalType::boolean:
      return set_bounds.operator()<std::uint8_t>(min_integer, max_integer);
    case PhysicalType::int32:
      return set_bounds.operator()<std::uint32_t>(min_integer, max_integer);
    case PhysicalType::int64:
      return set_bounds.operator()<std::uint64_t>(min_integer, max_integer);
    case PhysicalType::float32:
      return set_bounds.operator()<float>(min_float, max_float);
    case PhysicalType::float64:
      return set_bounds.operator()<double>(min_float, max_float);
    default:
      chunk.min = min_bytes_.bytes;
      chunk.max = max_bytes_.bytes;
  }
}

}  // namespace millrace::parquet_writer
