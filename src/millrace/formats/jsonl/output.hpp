// The output format of JSON Lines.
#pragma once

#include <memory>

#include "millrace/formats/output_format.hpp"

namespace millrace::jsonl {

/// Borrows `context`.
std::unique_ptr<OutputFormat> create_output(OutputContext& context);

}  // namespace millrace::jsonl
