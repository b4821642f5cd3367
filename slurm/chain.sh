#!/bin/bash
# An example of a job dependency: counts words, and then sorts them by count.
#
#   slurm/chain.sh books/ result -N 4 --exclusive
#
# It writes result/counts and result/ranked. Arguments after the two paths are passed to sbatch.
set -euo pipefail

if (($# < 2)); then
  echo "usage: $0 INPUT OUTPUT_DIRECTORY [SBATCH OPTIONS]" >&2
  exit 2
fi
input=$1 output=$2
shift 2
script=$(dirname "$0")/millrace.sbatch
mkdir -p "$output"

# A requeued job keeps its ID, so the second job starts only when the first has completed.
count_job=$(sbatch --parsable "$@" "$script" wordcount "$input" -o "$output/counts")
sbatch --parsable --dependency="afterok:${count_job%%;*}" --kill-on-invalid-dep=yes "$@" "$script" \
  sort "$output/counts" --column 2 --numeric --reverse -o "$output/ranked"
