find_package(GTest REQUIRED)

file(GLOB unit_sources CONFIGURE_DEPENDS unit/*.cpp ${PROJECT_SOURCE_DIR}/src/kernels/reference/*.cpp)
add_executable(unit_tests ${unit_sources})
target_link_libraries(unit_tests PRIVATE orthant_archive orthant_internals GTest::gtest GTest::gmock)
set_target_properties(unit_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 4)
target_compile_options(unit_tests PRIVATE -O1)

add_executable(fingerprint fingerprint.cpp)
target_link_libraries(fingerprint PRIVATE orthant)

# For Open MPI: more ranks than cores, containers that run as root, quick starts and exits.
set(mpi_environment OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_pml=ob1
  OMPI_MCA_odls_base_sigkill_timeout=0 OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive)

if(ORTHANT_SANITIZE)
  # MPI itself leaks.
  list(APPEND mpi_environment ASAN_OPTIONS=detect_leaks=0)
endif()

if(NOT ORTHANT_WITH_MPI)
  add_test(NAME unit COMMAND unit_tests)
  set_tests_properties(unit PROPERTIES TIMEOUT 300)
  return()
endif()

foreach(ranks 1 2 3)
  add_test(NAME unit_${ranks}_ranks
    COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:unit_tests>)
  set_tests_properties(unit_${ranks}_ranks PROPERTIES
    TIMEOUT 300 PROCESSORS ${ranks} ENVIRONMENT "${mpi_environment}")
endforeach()

# The tests of the program take every feature for granted.
if(NOT (ORTHANT_WITH_SCALAPACK AND ORTHANT_WITH_HDF5 AND ORTHANT_WITH_TIFF AND ORTHANT_WITH_SOUND))
  return()
endif()
find_package(Python3 REQUIRED COMPONENTS Interpreter)
file(GLOB program_tests CONFIGURE_DEPENDS program/test_*.py)
foreach(file ${program_tests})
  get_filename_component(name ${file} NAME_WE)
  string(REPLACE test_ program_ name ${name})
  add_test(NAME ${name} COMMAND Python3::Interpreter -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT
    "${mpi_environment};ORTHANT=$<TARGET_FILE:orthant_program>;MPIEXEC=${MPIEXEC_EXECUTABLE}")
endforeach()
