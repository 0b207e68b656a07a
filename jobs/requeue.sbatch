#!/usr/bin/env bash
# One fit that may outlast the queue's time limit, or be pre-empted: whenever it stops with exit
# status 75, the job goes back into the queue, and then resumes. Arguments go to `orthant fit`:
#
#   sbatch --ntasks 256 --time 4:00:00 jobs/requeue.sbatch scan.h5 --method noisy -k 9 -o result.h5
#
# It gives up after ORTHANT_REQUEUES, by default 20. ORTHANT names the program, if that is not on
# the path, and SLURM_MPI_TYPE the MPI plugin, if that is not pmix.
#SBATCH --job-name=orthant
#SBATCH --ntasks=2
#SBATCH --time=1:00:00
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail

# Only SLURM sends the script a TERM: after pre-emption it requeues the job itself, and after
# scancel nobody should.
is_ended=false
trap is_ended=true TERM
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
status=0
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$OMP_NUM_THREADS" \
  "${ORTHANT:-orthant}" fit "$@" || status=$?

if ((status == 75)) && ! $is_ended; then
  if ((${SLURM_RESTART_COUNT:-0} < ${ORTHANT_REQUEUES:-20})); then
    echo "Requeueing job $SLURM_JOB_ID." >&2
    scontrol requeue "$SLURM_JOB_ID"
  else
    echo "Not requeueing again. Submit the job with a longer --time: it resumes." >&2
  fi
fi
exit "$status"
