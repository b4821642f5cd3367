#!/bin/bash
# Runs a Millrace job, or a program that calls mr::run, with one rank per task slot of the
# allocation. Shortly before the time limit the job writes a checkpoint, and it is requeued until it
# completes.
#
#   sbatch -N 4 --exclusive slurm/millrace.sbatch wordcount books/ -o counts
#   sbatch -n 64 -t 30 slurm/millrace.sbatch ./my_program logs/ -o result
#
# A first argument that contains a slash is the path of a program. Environment variables:
#
#   MILLRACE            the `millrace` command, if it is not on PATH or at build/bin/millrace
#   MILLRACE_LAUNCHER   mpirun (the default) or srun, optionally followed by launcher options
#   MILLRACE_IDLE_RUNS  the number of consecutive runs without progress after which it fails (3)
#
#SBATCH --job-name=millrace
#SBATCH --output=millrace-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
set -euo pipefail

log_message() { echo "millrace.sbatch: $*" >&2; }

exit_with_usage_error() {
  log_message "$@"
  exit 2
}

# Prints the sum of SLURM_TASKS_PER_NODE, a list such as 32(x3),16.
count_slots() {
  local sum=${SLURM_TASKS_PER_NODE//,/+}
  sum=${sum//'(x'/'*('}
  echo $((sum))
}

# Prints one field of the job's squeue record.
get_job_field() { squeue --noheader --states=all --jobs="$job" --Format="$1" | tr -d ' '; }

# A job that is preempted with a grace time is notified only by a SIGTERM to its ranks.
is_preempted() { [[ $(get_job_field PreemptTime) == *[0-9]* ]]; }

(($# > 0)) ||
  exit_with_usage_error "usage: sbatch [SLURM OPTIONS] millrace.sbatch JOB|PROGRAM INPUT... [OPTIONS]"
[[ $1 == */* ]] || set -- "${MILLRACE:-$(command -v millrace || echo build/bin/millrace)}" "$@"
command -v "$1" >/dev/null ||
  exit_with_usage_error "cannot run $1 from $PWD; pass its path, or set MILLRACE"
max_idle_runs=${MILLRACE_IDLE_RUNS:-3}
[[ $max_idle_runs =~ ^[1-9][0-9]*$ ]] ||
  exit_with_usage_error "MILLRACE_IDLE_RUNS must be a positive integer"

# Otherwise `sbatch --export` would stop srun from passing PATH and our exports to the ranks.
export SLURM_EXPORT_ENV=ALL
read -ra launcher <<<"${MILLRACE_LAUNCHER:-mpirun}"
[[ -n ${SLURM_JOB_ID:-} ]] || exec "${launcher[@]}" "$@"

# A job that was submitted from inside a step inherits variables that describe that step.
unset "${!SLURM_STEP@}" "${!SLURM_CPU_BIND@}" "${!PMI_@}"
if [[ -n ${PMIX_RANK:-} ]]; then
  for name in "${!PMIX_@}"; do [[ $name == PMIX_MCA_* ]] || unset "$name"; done
fi

# The plain job ID of an array's last task would refer to the entire array.
job=${SLURM_ARRAY_JOB_ID:-$SLURM_JOB_ID}${SLURM_ARRAY_TASK_ID:+_$SLURM_ARRAY_TASK_ID}
# The next run may be on other nodes, so its state files are in a shared directory.
state_prefix=$PWD/.millrace-job-$job
[[ -w $PWD ]] || state_prefix=$HOME/.millrace-job-$job
idle_runs=0
if ((${SLURM_RESTART_COUNT:-0} > 0)) && [[ -s $state_prefix.idle ]]; then
  idle_runs=$(<"$state_prefix.idle")
fi
export MILLRACE_ADVANCED_FILE=$state_prefix.advanced
rm -f "$state_prefix.idle" "$MILLRACE_ADVANCED_FILE"

# Slurm has a slot for each thread of a core, and Open MPI 5 would reject more ranks than cores.
: "${PRTE_MCA_hwloc_default_binding_policy:=core:overload-allowed:if-supported}"
export PRTE_MCA_hwloc_default_binding_policy

if [[ ${launcher[0]##*/} == srun ]]; then
  # Without --kill-on-bad-exit, a rank that dies leaves the others waiting.
  launcher=("${launcher[0]}" "--mpi=${SLURM_MPI_TYPE:-pmix}" --kill-on-bad-exit
    "--ntasks=$(count_slots)" "${launcher[@]:1}")
fi

# srun exits with 0 if it cannot start any task, and so does Open MPI 5's mpirun if its daemons are
# killed. Rank 0 therefore removes a marker file on success. Its wrapper shell ignores USR1 and
# TERM, because launchers signal the entire process group.
touch "$state_prefix.unfinished"
# shellcheck disable=SC2016
set -- sh -c '[ "${OMPI_COMM_WORLD_RANK:-$SLURM_PROCID}" = 0 ] || exec "$@"
  trap : USR1 TERM
  "$@" && rm "$0"' "$state_prefix.unfinished" "$@"

# The launcher runs in the background, since bash defers traps during a foreground command. SIGTERM
# is forwarded as SIGUSR1, since a launcher kills its ranks on SIGTERM.
signal='' launcher_pid=''
stop_ranks() { [[ -z $launcher_pid ]] || kill -USR1 "$launcher_pid" 2>/dev/null || true; }
trap 'signal=${signal:-USR1}; stop_ranks' USR1
trap 'signal=TERM; stop_ranks' TERM
"${launcher[@]}" "$@" <&0 &
launcher_pid=$!
[[ -z $signal ]] || stop_ranks

# A signal interrupts `wait`. The last `wait` returns the status even after the launcher has exited.
while kill -0 "$launcher_pid" 2>/dev/null; do wait "$launcher_pid" || true; done
status=0
wait "$launcher_pid" || status=$?

if [[ -e $MILLRACE_ADVANCED_FILE ]]; then idle_runs=0; else idle_runs=$((idle_runs + 1)); fi
if [[ $status == 0 && -e $state_prefix.unfinished ]]; then status=75; fi
rm -f "$MILLRACE_ADVANCED_FILE" "$state_prefix.unfinished"

# Exits if the job succeeded, or failed without being interrupted.
((status != 0)) || exit 0
[[ $status == 75 || -n $signal ]] || is_preempted || exit "$status"
# A cancelled job stays cancelled, and Slurm itself requeues one that it ends by preemption.
[[ $signal != TERM || $(get_job_field Reason) == TimeLimit ]] || exit "$status"

if ((idle_runs >= max_idle_runs)); then
  log_message "no progress in $idle_runs consecutive runs; resubmit with a longer time limit"
  exit 1
fi
((idle_runs == 0)) || echo "$idle_runs" >"$state_prefix.idle"
log_message "stopped before completion; requeueing job $job"
# Requeueing sends SIGTERM to all of the job's processes, possibly before scontrol returns.
trap '' TERM
if ! scontrol requeue "$job"; then
  rm -f "$state_prefix.idle"
  log_message "cannot requeue job $job; submit the same command to resume"
fi
exit 75
