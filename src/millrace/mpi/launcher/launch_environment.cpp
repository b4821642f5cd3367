#include "millrace/mpi/launcher/launch_environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <vector>

#include "millrace/mpi/launcher/slurm.hpp"
#include "millrace/util/strings.hpp"

namespace millrace {
namespace {

int node_job_count = 1;

void unset_variables_with_prefix(std::string_view prefix) {
  std::vector<std::string> names;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    const std::string_view assignment = *entry;
    if (assignment.starts_with(prefix))
      names.emplace_back(assignment.substr(0, assignment.find('=')));
  }
  for (const std::string& name : names) unsetenv(name.c_str());
}

int count_node_tasks() {
  if (const int count = read_integer_variable("OMPI_COMM_WORLD_LOCAL_SIZE"); count > 0)
    return count;
  return static_cast<int>(std::ranges::count(get_environment_variable("SLURM_GTIDS"), ',')) + 1;
}

}  // namespace

std::string get_environment_variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

int read_integer_variable(const char* name) {
  return parse_number<int>(get_environment_variable(name)).value_or(0);
}

bool is_variable_set(const char* name) { return std::getenv(name) != nullptr; }

bool is_started_by_launcher() {
  return std::ranges::any_of(
      std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "SLURM_STEP_ID"},
      is_variable_set);
}

LauncherInfo read_launcher_info() {
  constexpr std::string_view other_mpi =
      "use the mpirun of the Open MPI that this program was built with";
  // mpirun's ranks inherit Slurm's variables, which then describe its daemons.
  if (const int count = read_integer_variable("OMPI_COMM_WORLD_SIZE"); count != 0)
    return {count, read_integer_variable("OMPI_COMM_WORLD_RANK"), other_mpi};
  const int task_count = read_integer_variable("SLURM_STEP_NUM_TASKS");
  if (const int count = read_integer_variable("PMI_SIZE"); count != 0 && count != task_count)
    return {count, read_integer_variable("PMI_RANK"), other_mpi};
  // Of the shells that `srun --pty` starts, only one is interactive.
  if (is_variable_set("SLURM_PTY_PORT")) return {};
  return {task_count, read_integer_variable("SLURM_PROCID"), "use `srun --mpi=pmix` or mpirun"};
}

void detach_from_unrelated_launcher() {
  if (!has_submitter_variables()) {
    const std::string standalone = get_environment_variable("MILLRACE_STANDALONE");
    if (standalone.empty() || standalone == "0") return;
    node_job_count = count_node_tasks();
  }
  // Unless mpirun set them, the OMPI_ variables are the user's settings.
  if (is_variable_set("OMPI_COMM_WORLD_SIZE"))
    for (const char* prefix : {"OMPI_", "ORTE_", "PRTE_"}) unset_variables_with_prefix(prefix);
  for (const char* prefix : {"PMIX_", "PMI_", "SLURM_STEP"}) unset_variables_with_prefix(prefix);
}

int count_node_jobs() { return node_job_count; }

}  // namespace millrace
