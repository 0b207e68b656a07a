# shellcheck shell=bash
# Sourced by jobs/quickstart.sh, tests/run.sh and .ci/run: installs what is missing, and builds.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${ORTHANT_BUILD_DIR:-$root/build}

# shellcheck disable=SC2034
build_packages=(g++ cmake ninja-build pkg-config openmpi-bin libopenmpi-dev libhdf5-openmpi-dev
  libeigen3-dev libopenblas-dev libhwy-dev libcli11-dev libfmt-dev nlohmann-json3-dev
  libscalapack-openmpi-dev libsndfile1-dev libtiff-dev libpng-dev libcereal-dev)

install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "There is no apt-get here, so nothing is installed: see docs/install.md."
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing missing packages: ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || {
      echo "That needs root or sudo. Without them, follow docs/install.md." >&2
      return 1
    }
    as_root=(sudo)
  fi
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# Arguments go to CMake.
build_orthant() {
  local generator=() jobs
  [[ -f $build/CMakeCache.txt ]] || generator=(-G Ninja)
  # A compiler may take 1.5 GB.
  jobs=$(awk -v cores="$(nproc)" '/MemAvailable/ {
    fit = int($2 / 1500000); print (fit < 1 ? 1 : fit < cores ? fit : cores) }' /proc/meminfo)
  cmake -S "$root" -B "$build" "${generator[@]}" --log-level=WARNING "$@"
  cmake --build "$build" --parallel "$jobs"
}
