#!/usr/bin/env bash
# Installs what is missing, builds Orthant, separates four mixed pictures on two ranks, and
# writes a report.
# Usage: jobs/quickstart.sh [FOLDER]    The files go to FOLDER, by default quickstart/.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/setup.sh"

install_packages "${build_packages[@]}"
build_orthant -DCMAKE_BUILD_TYPE=Release

folder=${1:-$root/quickstart}
mkdir -p "$folder"
cd "$folder"
export PATH=$build:$PATH
# Open MPI otherwise refuses root, as in a container, and two ranks on one core.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe

show() {
  printf '\n$ %s\n' "$*"
  "$@"
}
show mpirun -n 2 orthant simulate -o mix.h5 --force \
  --sources 4 --channels 6 --samples 262144 --distribution pictures
show mpirun -n 2 orthant fit mix.h5 -k 4 -o result.h5 --force
show orthant score result.h5 mix.h5
show orthant report result.h5 -o report.html --force
printf '\nOpen %s in a browser. The program is %s.\n' "$PWD/report.html" "$build/orthant"
