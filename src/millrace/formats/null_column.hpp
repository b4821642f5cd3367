// The column that a reader yields if a file has no values for it.
#pragma once

#include <array>
#include <cstdint>

#include "millrace/columnar/record_batch.hpp"

namespace millrace {

/// Returns up to RecordBatch::max_row_count null cells, in static memory.
inline Column make_null_column(DataType type, std::size_t row_count) {
  alignas(FixedPoint) static constexpr std::array<
      std::uint64_t, RecordBatch::max_row_count * max_cell_size / sizeof(std::uint64_t)>
      zeros{};
  return {type, zeros.data(), row_count, zeros.data()};
}

}  // namespace millrace
