// Suggests a correction for a misspelled name.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace millrace::expression {

/// Returns the edit distance, ignoring ASCII letter case. A transposition is one edit.
std::size_t compute_edit_distance(std::string_view left, std::string_view right);

/// Returns the first of `candidates` with the least distance from `name`, or an empty string.
std::string find_nearest_name(std::string_view name, std::span<const std::string> candidates);

}  // namespace millrace::expression
