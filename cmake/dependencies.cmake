include(CheckCXXSymbolExists)
include(CheckSymbolExists)
include(CMakePushCheckState)

find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(LAPACK REQUIRED)
find_package(hwy REQUIRED CONFIG)
find_package(fmt REQUIRED CONFIG)
find_package(nlohmann_json REQUIRED CONFIG)
find_package(cereal REQUIRED CONFIG)

# Kernels are built for AVX-512, AVX2 or NEON, and for any CPU; they need fixed-size vectors.
set(kernel_targets "HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR")
cmake_push_check_state(RESET)
get_target_property(CMAKE_REQUIRED_INCLUDES hwy::hwy INTERFACE_INCLUDE_DIRECTORIES)
check_cxx_symbol_exists(HWY_NEON_WITHOUT_AES hwy/detect_targets.h hwy_has_plain_neon)
cmake_pop_check_state()
if(hwy_has_plain_neon)
  # Later Highways keep HWY_NEON for the Arm CPUs that also have AES.
  string(APPEND kernel_targets "|HWY_NEON_WITHOUT_AES")
endif()

if(ORTHANT_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI REQUIRED COMPONENTS C CXX)
endif()

if(ORTHANT_WITH_SCALAPACK)
  # Debian's own CMake file for ScaLAPACK is broken. Set SCALAPACK_LIBRARY for any other build of it.
  find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack REQUIRED)
endif()

if(ORTHANT_WITH_HDF5)
  set(HDF5_PREFER_PARALLEL ${ORTHANT_WITH_MPI})
  find_package(HDF5 1.10.7 REQUIRED COMPONENTS C HL)
  # The header is asked, as HDF5 2.0 renamed the flag behind CMake's HDF5_IS_PARALLEL.
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_INCLUDES ${HDF5_INCLUDE_DIRS} ${HDF5_INCLUDE_DIR})
  unset(hdf5_is_parallel CACHE)
  check_symbol_exists(H5_HAVE_PARALLEL H5pubconf.h hdf5_is_parallel)
  cmake_pop_check_state()
  if(ORTHANT_WITH_MPI AND NOT hdf5_is_parallel)
    message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} has no MPI support. "
      "Install or load a parallel build, and name it with -DHDF5_ROOT=...")
  elseif(hdf5_is_parallel AND NOT ORTHANT_WITH_MPI)
    message(FATAL_ERROR "The HDF5 in ${HDF5_INCLUDE_DIRS} needs MPI. "
      "Install or load a serial build, and name it with -DHDF5_ROOT=...")
  endif()
  # For the program and its reports.
  find_package(CLI11 REQUIRED CONFIG)
  find_package(PNG REQUIRED)
endif()

if(ORTHANT_WITH_TIFF)
  find_package(TIFF REQUIRED)
endif()

if(ORTHANT_WITH_SOUND)
  find_package(PkgConfig REQUIRED)
  pkg_check_modules(SNDFILE REQUIRED IMPORTED_TARGET sndfile)
endif()
