#!/usr/bin/env bash
# One fit, with a few ranks of many threads: one rank per socket suits most nodes. This needs less
# memory and fewer messages than mpi.sbatch. Arguments go to `orthant fit`:
#
#   sbatch --nodes 8 --ntasks 16 --cpus-per-task 32 jobs/hybrid.sbatch scan.h5 -k 9 -o result.h5
#
# If the job runs out of time, submit it again: it resumes. ORTHANT names the program, if that is
# not on the path, and SLURM_MPI_TYPE the MPI plugin, if that is not pmix.
#SBATCH --job-name=orthant
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=2
#SBATCH --time=1:00:00
#SBATCH --signal=USR1@60
set -euo pipefail

export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK
# Pre-emption also sends the script a TERM. It must outlive the ranks, which are saving.
trap : TERM
# Since SLURM 22.05, srun does not inherit --cpus-per-task.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" \
  "${ORTHANT:-orthant}" fit "$@"
