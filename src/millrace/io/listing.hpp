// Expands input arguments into a list of files.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "millrace/io/directory_walker.hpp"
#include "millrace/io/file_list_builder.hpp"

namespace millrace {

struct Listing {
  /// The files are not yet measured.
  FileListBuilder builder;
  /// Messages about skipped paths, for the job's summary.
  std::vector<std::string> notes;
};

/// Expands files, directories, globs and URIs. Each file is listed once.
Listing list_inputs(std::span<const std::string> arguments,
                    const DirectoryWalker::ReadMany& read_many);

/// Lists the input files below `directory`, which is not a glob, in this process alone.
Listing list_directory(const std::string& directory);

}  // namespace millrace
