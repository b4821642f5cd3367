// Chooses the name and the type of each dataset of an output file.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "millrace/formats/column_statistics.hpp"
#include "millrace/formats/hdf5/output_file.hpp"
#include "millrace/formats/output_format.hpp"

namespace millrace::hdf5 {

/// Merges `other` into `columns`. An empty vector means that there are no rows.
void merge_statistics(std::vector<ColumnStatistics>& columns,
                      std::span<const ColumnStatistics> other);

/// On rank 0. `statistics` cover all `row_count` rows.
std::vector<OutputColumn> choose_output_columns(const OutputContext& context,
                                                std::vector<ColumnStatistics> statistics,
                                                std::uint64_t row_count);

}  // namespace millrace::hdf5
