// Decodes the column names that pandas stores as pickled attributes.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace millrace {

/// Returns the strings and integers of a Python list that was pickled with protocol 0, or no names
/// if `pickle` contains any other opcode. It executes nothing.
std::vector<std::string> unpickle_names(std::string_view pickle);

}  // namespace millrace
