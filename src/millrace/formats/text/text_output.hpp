// The delimited text output formats.
#pragma once

#include <memory>

#include "millrace/formats/output_format.hpp"

namespace millrace {

/// Fields are separated by tabs, and copied rows are written unchanged.
std::unique_ptr<OutputFormat> create_text_output(OutputContext& context);

/// Fields are separated by tabs, and copied rows are converted to that dialect.
std::unique_ptr<OutputFormat> create_tsv_output(OutputContext& context);

/// Fields are separated by commas, and copied rows are converted to that dialect.
std::unique_ptr<OutputFormat> create_csv_output(OutputContext& context);

}  // namespace millrace
