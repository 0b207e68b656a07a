#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. Arguments go to ctest.
set -euo pipefail
# shellcheck source=cmake/setup.sh
source "$(dirname "${BASH_SOURCE[0]}")/../cmake/setup.sh"

install_packages "${build_packages[@]}" make time libgtest-dev libgmock-dev \
  python3-pytest python3-h5py python3-numpy python3-scipy python3-pil
# The packages above are for the system's Python, whichever one comes first on the path.
build_orthant -DORTHANT_BUILD_TESTS=ON -DPython3_EXECUTABLE="${ORTHANT_PYTHON:-/usr/bin/python3}"

if [[ -d ${ORTHANT_TEST_DATA:-} ]]; then
  ORTHANT_TEST_DATA=$(realpath "$ORTHANT_TEST_DATA")
else
  echo "ORTHANT_TEST_DATA names no folder, so the tests on measured data are skipped."
fi
ctest --test-dir "$build" --output-on-failure "$@"
