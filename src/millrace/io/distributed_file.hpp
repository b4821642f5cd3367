// Reads the files that a job copies to every node.
#pragma once

#include <span>

#include "millrace/io/archive_reader.hpp"
#include "millrace/io/input_file.hpp"

namespace millrace {

/// As read_archive(), for a virtual archive of `files`. Every regular file is marked executable.
std::vector<ArchiveMember> read_distributed_files(
    std::span<const DistributedFile> files, const std::function<void(std::string_view)>& consume);

}  // namespace millrace
