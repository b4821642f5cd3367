// The input formats in which each line is a row, whose columns a parser extracts.
#pragma once

#include "millrace/formats/input_format.hpp"

namespace millrace {

/// The common and combined log formats of Apache and nginx.
const InputFormat& get_access_log_format();

/// Lines that match TableOptions::pattern.
const InputFormat& get_pattern_format();

}  // namespace millrace
