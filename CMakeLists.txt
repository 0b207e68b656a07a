cmake_minimum_required(VERSION 3.22)
project(orthant VERSION 0.1.0 LANGUAGES C CXX
  DESCRIPTION "Blind source separation for data too large for one machine")

include(CMakeDependentOption)
option(ORTHANT_WITH_MPI "Run on several ranks" ON)
cmake_dependent_option(ORTHANT_WITH_SCALAPACK "Spread wide covariances over the ranks" ON ORTHANT_WITH_MPI OFF)
option(ORTHANT_WITH_HDF5 "Read and write HDF5; the program needs it" ON)
option(ORTHANT_WITH_TIFF "Read TIFF" ON)
option(ORTHANT_WITH_SOUND "Read WAV and FLAC" ON)
option(ORTHANT_BUILD_TESTS "Build the tests" OFF)
option(ORTHANT_BUILD_BENCHMARKS "Build the benchmarks" OFF)
option(ORTHANT_WERROR "Treat compiler warnings as errors" OFF)
option(ORTHANT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# An installed program finds libraries from modules or conda where the build found them.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
  $<$<BOOL:${ORTHANT_WERROR}>:-Werror>)
# g++ raises these two falsely inside Eigen.
add_compile_options("$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-use-after-free>")
# `omp simd` is only a wish.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-pass-failed>)
# Only the kernels gain from -O3, and they ask for it.
add_compile_options($<$<CONFIG:Release>:-O2>)

if(ORTHANT_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)
add_subdirectory(src)
if(ORTHANT_WITH_HDF5)
  add_subdirectory(apps)
endif()
if(ORTHANT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/packaging.cmake)
