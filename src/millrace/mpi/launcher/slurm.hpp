// Detects how Slurm started this process.
#pragma once

namespace millrace {

/// Whether srun started this process without a process management interface for MPI.
bool is_slurm_step_without_mpi();

/// Whether srun, and not an mpirun inside the allocation, started this process.
bool is_srun_task();

/// Unsets the variables with which Open MPI would fail instead of running as a singleton.
void unset_slurm_step_id();

/// Whether this process descends from a batch script with no launcher in between, but has a
/// launcher's variables. sbatch then copied them from the submitting process.
bool has_submitter_variables();

}  // namespace millrace
