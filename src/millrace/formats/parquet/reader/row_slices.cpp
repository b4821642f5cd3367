#include "millrace/formats/parquet/reader/row_slices.hpp"

#include <algorithm>

namespace millrace {
namespace {

/// A reader that starts inside a row group must read the pages before it, so slices are large.
constexpr std::uint64_t min_slice_row_count = std::uint64_t{1} << 20;
constexpr std::uint64_t min_slice_bytes = 128_MiB;
constexpr std::uint64_t max_slices_per_row_group = 1024;

/// A row takes time even if its encoding is smaller than a byte.
double estimate_work(const ParquetRowGroup& row_group) {
  return static_cast<double>(row_group.uncompressed_bytes) +
         4 * static_cast<double>(row_group.row_count);
}

}  // namespace

std::vector<RowSlice> slice_row_groups(std::span<const ParquetRowGroup> row_groups,
                                       std::uint64_t file_size) {
  double total_work = 0;
  for (const ParquetRowGroup& row_group : row_groups) total_work += estimate_work(row_group);
  std::vector<RowSlice> slices;
  double preceding_work = 0;
  std::uint64_t first_file_row = 0;
  for (std::size_t index = 0; index < row_groups.size(); ++index) {
    const auto [row_count, byte_count] = row_groups[index];
    const std::uint64_t slice_count =
        std::min({std::max({row_count / min_slice_row_count, byte_count / min_slice_bytes, 1UZ}),
                  max_slices_per_row_group, row_count});
    const auto get_first_row = [&](std::uint64_t slice) {
      return static_cast<std::uint64_t>(Uint128{row_count} * slice / slice_count);
    };
    for (std::uint64_t slice = 0; slice < slice_count; ++slice) {
      const double work = estimate_work(row_groups[index]) / static_cast<double>(slice_count);
      const auto midpoint = static_cast<std::uint64_t>((preceding_work + work / 2) / total_work *
                                                       static_cast<double>(file_size));
      slices.push_back({.offset = std::min(midpoint, file_size - 1),
                        .row_group_index = index,
                        .first_file_row = first_file_row,
                        .begin_row = get_first_row(slice),
                        .end_row = get_first_row(slice + 1)});
      preceding_work += work;
    }
    first_file_row += row_count;
  }
  return slices;
}

}  // namespace millrace
