// Interprets the environment variables that mpirun and Slurm set.
#pragma once

#include <string>
#include <string_view>

namespace millrace {

/// Empty if the variable is not set.
std::string get_environment_variable(const char* name);
/// 0 if the variable is not set or is not an integer.
int read_integer_variable(const char* name);
bool is_variable_set(const char* name);

/// Whether mpirun or srun started this process.
bool is_started_by_launcher();

/// What a launcher reports about the processes that must form one job.
struct LauncherInfo {
  int process_count = 1;
  int process_index = 0;
  /// How to launch them so that MPI connects them.
  std::string_view advice;
};

LauncherInfo read_launcher_info();

/// Unsets the launcher's variables if this process is to run as a one-rank job in spite of them:
/// MILLRACE_STANDALONE is set, or a Slurm batch script has inherited them from its submitter.
/// Call it before MPI is initialized.
void detach_from_unrelated_launcher();

/// How many standalone jobs, this one included, the launcher started on this node; otherwise 1.
int count_node_jobs();

}  // namespace millrace
