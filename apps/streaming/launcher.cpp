#include "streaming/launcher.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <format>
#include <fstream>

#include "streaming/configuration.hpp"

namespace apps::streaming {

Environment get_environment_without_launcher() {
  constexpr std::array prefixes{"OMPI_",         "ORTE_",          "PRTE_",
                                "PMIX_",         "PMI_",           "HFI_NO_BACKTRACE",
                                "SLURM_STEP",    "SLURM_PMI",      "IPATH_NO_BACKTRACE",
                                "SLURM_PROCID",  "SLURM_LOCALID",  "SLURM_GTIDS",
                                "SLURM_SRUN_",   "SLURM_CPU_BIND", "SLURM_TASK_PID",
                                "SLURM_MPI_TYPE"};
  Environment variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    const std::size_t equals = text.find('=');
    if (equals != std::string_view::npos && std::ranges::none_of(prefixes, [&](const char* prefix) {
          return text.starts_with(prefix);
        }))
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::optional<cpu_set_t> get_launcher_cpus() {
  constexpr std::array launchers{"mpirun", "mpiexec", "orterun", "orted", "prte", "slurmstepd"};
  // A wrapper such as `time` may be the rank's parent, so all ancestors are checked.
  for (pid_t ancestor = getppid(); ancestor > 0;) {
    std::string status;  // PID (NAME) STATE PARENT ...
    std::getline(std::ifstream(std::format("/proc/{}/stat", ancestor)), status);
    const std::size_t name_end = status.rfind(')');
    if (name_end == std::string::npos) break;
    const std::string name = status.substr(status.find('(') + 1);
    const bool is_launcher = std::ranges::any_of(
        launchers, [&](const char* prefix) { return name.starts_with(prefix); });
    if (cpu_set_t cpus; is_launcher && sched_getaffinity(ancestor, sizeof cpus, &cpus) == 0)
      return cpus;
    ancestor = std::stoi(split_words(status.substr(name_end + 1), " ").at(1));
  }
  return std::nullopt;
}

}  // namespace apps::streaming
