// Infers the preamble, dialect and header of delimited text. These functions implement the members
// of TableSample for a sample without an explicit schema.
#pragma once

#include <span>
#include <string>

#include "millrace/formats/table_sample.hpp"

namespace millrace {

/// Leaves TableLayout::schema empty, and does not check that `columns` exist.
TableLayout infer_csv_layout(const TableSample& sample, std::span<const std::string> columns,
                             const TableOptions& options, const TableLayout* first_layout);

bool has_csv_header(const TableSample& sample, std::span<const std::string> columns,
                    const TableOptions& options);

bool has_csv_column(const TableSample& sample, const std::string& name,
                    const TableOptions& options);

}  // namespace millrace
