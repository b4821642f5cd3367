// Reads a file or a directory as one byte sequence, as the cache needs it.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "millrace/io/input_file.hpp"

namespace millrace {

/// Returns the input files below `path` if it is a directory, and otherwise `path` itself.
std::vector<std::string> list_data_files(const std::string& path);

/// Passes the bytes of list_data_files(path) to `consume`, block by block. A single file and a
/// Millrace output directory are passed unchanged, as is a Parquet file. The other files of any
/// other directory are decoded, lose their byte-order marks and end with a line feed. Throws if a
/// file changes while it is read. `begin_file` is called before each file of a directory.
void read_concatenated(const std::string& path,
                       const std::function<void(std::string_view)>& consume,
                       const std::function<void(const InputFile&)>& begin_file = {});

}  // namespace millrace
