#include "millrace/io/output_directory.hpp"

#include <algorithm>
#include <array>

namespace millrace {

namespace fs = std::filesystem;

bool is_committed_output(const fs::path& directory) {
  std::error_code ignored;
  return fs::exists(directory / success_name, ignored);
}

bool is_millrace_output(const fs::path& directory) {
  std::error_code ignored;
  return is_committed_output(directory) && fs::exists(directory / report_name, ignored);
}

bool is_job_metadata(const fs::path& directory, std::string_view name) {
  // An unfinished `hdfs dfs -put`, and the directory marker of Hadoop's S3 clients.
  if (name.ends_with("._COPYING_") || name.ends_with("_$folder$")) return true;
  if (!name.starts_with('_')) return false;
  static constexpr auto names = std::to_array<std::string_view>(
      {success_name, report_name, temporary_name, "_metadata", "_common_metadata",
       "_spark_metadata", "_delta_log", "_impala_insert_staging", "_orc_acid_version"});
  static constexpr auto prefixes =
      std::to_array<std::string_view>({"_committed_", "_started_", "_tmp.-ext-", "_task_tmp."});
  if (std::ranges::contains(names, name) ||
      std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); }))
    return true;
  // Hadoop reserves the underscore in its output. `_day=1` is a partition, and `__init__.py` data.
  return !name.starts_with("__") && !name.contains('=') && is_committed_output(directory);
}

std::vector<fs::path> list_part_files(const fs::path& directory) {
  std::vector<fs::path> parts;
  for (const auto& entry : fs::directory_iterator(directory.empty() ? "." : directory)) {
    const fs::path name = entry.path().filename();
    if (name.native().starts_with(part_prefix) && entry.is_regular_file() &&
        !is_job_metadata(directory, name.native()))
      parts.push_back(directory / name);
  }
  std::ranges::sort(parts);
  return parts;
}

}  // namespace millrace
