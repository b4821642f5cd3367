// Expands the -input paths by Hadoop's rules for globs and hidden files.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace apps::streaming {

/// Splits `list` at the commas that are outside braces.
std::vector<std::string> split_path_list(std::string_view list);

/// Returns the sorted paths that a Hadoop glob matches, excluding hidden ones.
std::vector<std::string> match_glob(const std::string& glob);

/// Returns the sorted paths of the entries of `directory`, excluding hidden ones.
std::vector<std::string> list_visible_entries(const std::string& directory);

}  // namespace apps::streaming
