// Distributes the files of -files, -archives and -file to the nodes, and fingerprints the scripts.
#pragma once

#include <map>
#include <string>

#include "streaming/plan.hpp"

namespace apps::streaming {

/// Maps the name of each symbolic link in a task's working directory to its target.
using SymlinkMap = std::map<std::string, std::string>;

/// Collective. Broadcasts the files and archives, records them in `settings`, and resolves the
/// programs of `plan`. A file that a command refers to but that is not shipped is linked at its
/// original path.
SymlinkMap ship_files(mr::Job& job, Configuration& settings, Plan& plan);

}  // namespace apps::streaming
