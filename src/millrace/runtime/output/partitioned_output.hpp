// Hive-style partitioning, on top of any format that writes part files.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "millrace/formats/output_format.hpp"

namespace millrace {

/// Returns a format that writes one file in the format `format_name` for each combination of values
/// of `columns`, which are names or numbers. Borrows `context`.
std::unique_ptr<OutputFormat> create_partitioned_output(OutputContext& context,
                                                        std::vector<std::string> columns,
                                                        std::string format_name);

}  // namespace millrace
