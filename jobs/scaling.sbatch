#!/usr/bin/env bash
# Times one fit on 1, 2, 4, ... ranks, up to the job's size, to show how many pay. It prints a table
# of seconds, and keeps no result. Arguments go to `orthant fit`, without -o:
#
#   sbatch --ntasks 256 --exclusive jobs/scaling.sbatch scan.h5 -k 9
#
# It starts from ORTHANT_FEWEST_RANKS, by default 1. ORTHANT names the program, if that is not on
# the path, and SLURM_MPI_TYPE the MPI plugin, if that is not pmix.
#SBATCH --job-name=orthant-scaling
#SBATCH --ntasks=2
#SBATCH --time=1:00:00
set -euo pipefail

folder=$(mktemp -d orthant-scaling.XXXXXX)
trap 'rm -rf "$folder"' EXIT
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}

# Prints the seconds of each activity.
time_fit() {
  local ranks=$1 per_node=$(((SLURM_NTASKS + SLURM_JOB_NUM_NODES - 1) / SLURM_JOB_NUM_NODES))
  shift
  srun --mpi="${SLURM_MPI_TYPE:-pmix}" --ntasks="$ranks" --cpus-per-task="$OMP_NUM_THREADS" \
    --nodes=$(((ranks + per_node - 1) / per_node)) "${ORTHANT:-orthant}" fit "$@" \
    -o "$folder/result.h5" --force --quiet --json >"$folder/summary.json" || (($? == 3)) || return
  awk '/^  "time": /, /}/ { if (NF == 2 && $2 != "{") printf "%f ", $2 }' "$folder/summary.json"
}

# Once beforehand, so that every timed run finds the input equally well cached.
time_fit "$SLURM_NTASKS" "$@" >/dev/null
for ((ranks = ${ORTHANT_FEWEST_RANKS:-1}; ; ranks *= 2)); do
  ((ranks < SLURM_NTASKS)) || ranks=$SLURM_NTASKS
  seconds=$(time_fit "$ranks" "$@")
  echo "$ranks $seconds"
  ((ranks < SLURM_NTASKS)) || break
done | awk '
  BEGIN { print "ranks     read   passes reduction     root    write    total efficiency" }
  {
    total = $2 + $3 + $4 + $5 + $6
    if (NR == 1) work = $1 * total
    printf "%5d %8.2f %8.2f %9.2f %8.2f %8.2f %8.2f %9.0f%%\n",
      $1, $2, $3, $4, $5, $6, total, 100 * work / ($1 * total)
    fflush()
  }'
