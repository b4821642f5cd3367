// The input format for Apache Parquet files.
#pragma once

#include "millrace/formats/input_format.hpp"

namespace millrace {

const InputFormat& get_parquet_input_format();

}  // namespace millrace
