// Delimited text: CSV, TSV and whitespace-separated fields.
#pragma once

#include "millrace/formats/input_format.hpp"

namespace millrace {

/// Its batches have `text` columns and raw lines, which point into the read buffer.
const InputFormat& get_csv_input_format();

}  // namespace millrace
