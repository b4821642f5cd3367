// The Parquet output format.
#pragma once

#include <memory>

#include "millrace/formats/output_format.hpp"

namespace millrace::parquet_writer {

/// Loads the Parquet module, and throws if that fails. Borrows `context`.
std::unique_ptr<OutputFormat> create_output(OutputContext& context);

}  // namespace millrace::parquet_writer
