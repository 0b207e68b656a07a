#!/usr/bin/env bash
# One fit, with a rank on each core. Arguments go to `orthant fit`; the job's size goes to sbatch:
#
#   sbatch --ntasks 256 --mem-per-cpu 2G --time 2:00:00 jobs/mpi.sbatch scan.h5 -k 9 -o result.h5
#
# If the job runs out of time, submit it again: it resumes. ORTHANT names the program, if that is
# not on the path, and SLURM_MPI_TYPE the MPI plugin, if that is not pmix.
#SBATCH --job-name=orthant
#SBATCH --ntasks=2
#SBATCH --time=1:00:00
#SBATCH --signal=USR1@60
set -euo pipefail

# Pre-emption also sends the script a TERM. It must outlive the ranks, which are saving.
trap : TERM
srun --mpi="${SLURM_MPI_TYPE:-pmix}" "${ORTHANT:-orthant}" fit "$@"
