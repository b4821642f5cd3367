// Resolves the executable of a mapper, combiner or reducer.
#pragma once

#include <optional>
#include <string>

#include "streaming/file_distribution.hpp"

namespace apps::streaming {

/// Returns the path that a task executes for `program`. Searches the task's working directory,
/// which contains `links`, and then PATH. Throws if the program cannot be executed.
std::string find_program(const Program& program, const SymlinkMap& links);

/// Returns the absolute path of the first executable named `word` on PATH.
std::optional<std::string> find_on_path(const std::string& word);

}  // namespace apps::streaming
