#include "millrace/mpi/launcher/slurm.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <format>
#include <fstream>
#include <vector>

#include "millrace/mpi/launcher/launch_environment.hpp"
#include "millrace/os/file.hpp"

namespace millrace {
namespace {

/// Splits /proc/`process_id`/`name` at NUL bytes. Empty if the file is unreadable.
std::vector<std::string> read_process_file(std::uint64_t process_id, std::string_view name) {
  std::ifstream file(std::format("/proc/{}/{}", process_id, name));
  std::vector<std::string> entries;
  for (std::string entry; std::getline(file, entry, '\0');) entries.push_back(entry);
  return entries;
}

/// No Slurm variable distinguishes a batch script from a task of the step that submitted it. The
/// script's path, its cgroup and the title of its slurmstepd do, but a site may hide any of them.
bool is_batch_script(std::uint64_t process_id) {
  const auto contains = [](std::uint64_t id, std::string_view name, std::string_view marker) {
    return std::ranges::any_of(read_process_file(id, name),
                               [&](const std::string& entry) { return entry.contains(marker); });
  };
  const auto parent_id = read_number_from_file(std::format("/proc/{}/status", process_id), "PPid:");
  return contains(parent_id.value_or(0), "cmdline", ".batch]") ||
         contains(process_id, "cgroup", "/step_batch") ||
         contains(process_id, "cmdline", "/slurm_script");
}

}  // namespace

bool is_slurm_step_without_mpi() {
  return is_srun_task() && !is_variable_set("PMIX_RANK") && !is_variable_set("PMI_RANK");
}

bool is_srun_task() {
  return is_variable_set("SLURM_STEP_ID") && !is_variable_set("OMPI_COMM_WORLD_SIZE");
}

void unset_slurm_step_id() {
  unsetenv("SLURM_STEP_ID");
  unsetenv("SLURM_STEPID");
}

bool has_submitter_variables() {
  constexpr std::array names{"SLURM_STEP_ID", "PMIX_NAMESPACE", "PMI_RANK", "OMPI_COMM_WORLD_SIZE"};
  const auto task_id = static_cast<std::uint64_t>(read_integer_variable("SLURM_TASK_PID"));
  if (task_id == 0 || std::ranges::none_of(names, std::getenv) || !is_batch_script(task_id))
    return false;
  const std::vector<std::string> script_environment = read_process_file(task_id, "environ");
  return std::ranges::all_of(names, [&](const char* name) {
    const char* const value = std::getenv(name);
    return value == nullptr ||
           std::ranges::contains(script_environment, std::format("{}={}", name, value));
  });
}

}  // namespace millrace
