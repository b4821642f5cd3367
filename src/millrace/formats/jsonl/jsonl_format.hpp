// The input format of JSON Lines: one JSON object per line, whose members are the columns.
#pragma once

#include "millrace/formats/input_format.hpp"

namespace millrace {

const InputFormat& get_jsonl_input_format();

}  // namespace millrace
