// Keeps child processes from inheriting the environment and CPU binding that the MPI launcher set.
#pragma once

#include <sched.h>

#include <map>
#include <optional>
#include <string>

namespace apps::streaming {

using Environment = std::map<std::string, std::string>;

/// Returns this process's environment without the launcher's variables, which would make an MPI
/// child process initialize as a rank of this job.
Environment get_environment_without_launcher();

/// Returns the affinity mask of the launcher process on this node, which unlike a rank is not
/// bound.
std::optional<cpu_set_t> get_launcher_cpus();

}  // namespace apps::streaming
