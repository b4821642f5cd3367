#include "millrace/formats/parquet/reader/column_reader.hpp"

#include <algorithm>
#include <bitset>
#include <stdexcept>

#include "millrace/columnar/column_buffer.hpp"

namespace millrace {
namespace {

constexpr std::size_t max_skipped_bytes = 1_MiB;

}  // namespace

Column ParquetColumnReader::read_rows(std::size_t row_count) {
  const auto take_part = [&](std::size_t max_row_count) {
    return take_rows(prepare_rows(max_row_count, SIZE_MAX / 2));
  };
  Column part = take_part(row_count);
  if (part.size() == row_count) return part;

  // The rows are in several pages, of which only one is in memory at a time.
  Arena& arena = concatenation_arena_;
  arena.clear();
  std::bitset<RecordBatch::max_row_count> is_valid;
  const void* const values = visit_type(part.type(), [&]<class T>() -> const void* {
    const std::span cells = allocate_array<T>(arena, row_count);
    for (std::size_t row = 0, part_row = 0; row < row_count; ++row, ++part_row) {
      if (part_row == part.size()) {
        part = take_part(row_count - row);
        part_row = 0;
      }
      is_valid[row] = !part.is_null(part_row);
      cells[row] = part.get_values<T>()[part_row];
      if constexpr (std::is_same_v<T, std::string_view>) cells[row] = arena.copy(cells[row]);
    }
    return cells.data();
  });
  return {part.type(), values, row_count,
          build_validity(row_count, arena, [&](std::size_t row) { return is_valid.test(row); })};
}

void ParquetColumnReader::skip_rows(std::uint64_t row_count) {
  while (row_count != 0) {
    const std::size_t max_row_count = std::min(row_count, RecordBatch::max_row_count);
    row_count -= take_rows(prepare_rows(max_row_count, max_skipped_bytes)).size();
  }
}

void ParquetColumnReader::throw_missing_values() {
  throw std::runtime_error("a column chunk has fewer rows than its row group");
}

}  // namespace millrace
