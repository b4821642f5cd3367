#!/bin/bash
# A template for a Hadoop Streaming job: the stop-word count in Python. Submit it from the checkout:
#
#   sbatch -N 2 --exclusive slurm/streaming.sbatch books/ stop.txt counts
#
# These directives let millrace.sbatch checkpoint before the time limit and requeue the job.
#SBATCH --job-name=streaming
#SBATCH --output=streaming-%j.log
#SBATCH --open-mode=append
#SBATCH --requeue
#SBATCH --signal=B:USR1@120
set -euo pipefail

if (($# != 3)); then
  echo "usage: sbatch [SLURM OPTIONS] streaming.sbatch INPUT STOPWORDS OUTPUT" >&2
  exit 2
fi
scripts=apps/examples/streaming

# The reducer count determines the part files, so it is independent of the allocation's size.
exec bash slurm/millrace.sbatch streaming \
  -files "$scripts/stopword_mapper.py,$scripts/sum_reducer.py,$2#stopwords" \
  -input "$1" -output "$3" -numReduceTasks 8 \
  -mapper stopword_mapper.py -combiner sum_reducer.py -reducer sum_reducer.py
