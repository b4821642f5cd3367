// The file names in a job's output directory, which its writer and its readers share.
#pragma once

#include <filesystem>
#include <string_view>
#include <vector>

#include "millrace/io/input_file.hpp"

namespace millrace {

inline constexpr std::string_view success_name = "_SUCCESS";
inline constexpr std::string_view part_prefix = "part-";
/// The subdirectory in which Hadoop and Spark keep the output of uncommitted task attempts.
inline constexpr std::string_view temporary_name = "_temporary";

/// Whether `directory` has the `_SUCCESS` marker, which Millrace, Hadoop and Spark write.
bool is_committed_output(const std::filesystem::path& directory);

/// Whether `directory` is a committed output that also has Millrace's report.
bool is_millrace_output(const std::filesystem::path& directory);

/// Whether the entry `name` of `directory` is a job's marker, metadata or uncommitted output.
bool is_job_metadata(const std::filesystem::path& directory, std::string_view name);

/// Returns the part files of `directory`, sorted by name.
std::vector<std::filesystem::path> list_part_files(const std::filesystem::path& directory);

}  // namespace millrace
