#include "streaming/input_glob.hpp"

#include <algorithm>
#include <filesystem>
#include <millrace/io/input_file.hpp>

#include "streaming/exit_status.hpp"
#include "streaming/millrace_api.hpp"

namespace apps::streaming {
namespace {

/// Removes duplicates and hidden paths, whose last component starts with `_` or `.`.
std::vector<std::string> filter_and_sort(std::vector<std::string> paths) {
  std::erase_if(paths, [](const std::string& path) {
    const std::filesystem::path full_path = path;
    const std::string name =
        (full_path.has_filename() ? full_path : full_path.parent_path()).filename();
    return name.find_first_of("_.") == 0 && name != "." && name != "..";
  });
  std::ranges::sort(paths);
  paths.erase(std::unique(paths.begin(), paths.end()), paths.end());
  return paths;
}

}  // namespace

std::vector<std::string> split_path_list(std::string_view list) {
  std::vector<std::string> entries(1);
  int depth = 0;
  for (const char character : list) {
    if (character == '{') ++depth;
    if (character == '}' && depth > 0) --depth;
    if (character == ',' && depth == 0) {
      entries.emplace_back();
    } else {
      entries.back() += character;
    }
  }
  return entries;
}

std::vector<std::string> match_glob(const std::string& glob) {
  return filter_and_sort(mr::find_glob_matches(glob, exit_not_submitted));
}

std::vector<std::string> list_visible_entries(const std::string& directory) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(directory, error))
    paths.push_back(entry.path());
  if (error)
    throw mr::Error("cannot read " + directory + ": " + error.message(), exit_not_submitted);
  return filter_and_sort(std::move(paths));
}

}  // namespace apps::streaming
