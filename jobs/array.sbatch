#!/usr/bin/env bash
# A separate fit for each of many files. Arguments after `--` go to `orthant fit`:
#
#   sbatch --array 0-49 jobs/array.sbatch results scans/*.h5 -- -k 9
#
# scans/a.h5 gives results/a.result.h5. The array's tasks share the files out, so it may have any
# size. Finished files are skipped, so submit it again to complete what was stopped. ORTHANT names
# the program, if that is not on the path, and SLURM_MPI_TYPE the MPI plugin, if that is not pmix.
#SBATCH --job-name=orthant
#SBATCH --array=0-3
#SBATCH --ntasks=1
#SBATCH --time=1:00:00
#SBATCH --signal=USR1@60
set -euo pipefail

fail() {
  echo "array.sbatch: $1" >&2
  exit 2
}

(($# >= 2)) || fail "give a folder for the results, the files, and after -- the options of fit"
folder=$1
shift
inputs=()
results=()
declare -A input_of
while (($#)) && [[ $1 != -- ]]; do
  name=$(basename -- "${1%%:/*}")
  result=$folder/${name%.*}.result.h5
  [[ -z ${input_of[$result]:-} ]] ||
    fail "${input_of[$result]} and $1 would both give $result; rename one"
  input_of[$result]=$1
  inputs+=("$1")
  results+=("$result")
  shift
done
shift $(($# > 0))
step=${SLURM_ARRAY_TASK_STEP:-1}
((SLURM_ARRAY_TASK_MAX - SLURM_ARRAY_TASK_MIN == (SLURM_ARRAY_TASK_COUNT - 1) * step)) ||
  fail "give --array one range, such as 0-49"

mkdir -p -- "$folder"
export OMP_NUM_THREADS=${SLURM_CPUS_PER_TASK:-1}
# Pre-emption also sends the script a TERM. It must outlive the ranks, which are saving.
is_ended=false
trap is_ended=true TERM
outcome=0
first=$(((SLURM_ARRAY_TASK_ID - SLURM_ARRAY_TASK_MIN) / step))
for ((i = first; i < ${#inputs[@]}; i += SLURM_ARRAY_TASK_COUNT)); do
  [[ ! -e ${results[i]} ]] || continue
  status=0
  srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$OMP_NUM_THREADS" \
    "${ORTHANT:-orthant}" fit "${inputs[i]}" -o "${results[i]}" "$@" || status=$?
  # The first failure counts, and a fit that only did not converge comes after any failure.
  ((status == 0 || (outcome != 0 && outcome != 3))) || outcome=$status
  if ((status == 75)) || $is_ended; then break; fi
done
exit "$outcome"
