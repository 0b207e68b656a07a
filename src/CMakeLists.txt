# orthant_core is everything that works on samples; orthant_files adds what reads and writes them.
# The installed library exports only the public API, so its users need none of its dependencies.
#
# Each folder compiles as one unit, as most of the time goes into Eigen's templates. The kernels
# cannot: Highway includes a file in itself.
function(orthant_sources variable)
  set(all)
  foreach(folder ${ARGN})
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    list(APPEND all ${sources})
    if(folder STREQUAL kernels)
      set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS "-ffp-contract=fast;$<$<CONFIG:Release>:-O3>")
    else()
      set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${folder})
    endif()
  endforeach()
  set(${variable} ${all} PARENT_SCOPE)
endfunction()

set(file_folders commands io report)
file(GLOB core_folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *)
list(FILTER core_folders EXCLUDE REGEX "\\.")
list(REMOVE_ITEM core_folders ${file_folders})
orthant_sources(core_sources ${core_folders})
add_library(orthant_core STATIC ${core_sources})
target_include_directories(orthant_core PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(orthant_core
  PUBLIC MPI::MPI_CXX Eigen3::Eigen fmt::fmt hwy::hwy ${SCALAPACK_LIBRARY} LAPACK::LAPACK
  PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(orthant_core
  PUBLIC EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE ORTHANT_VERSION="${PROJECT_VERSION}"
  # Kernels are built for AVX-512, AVX2 or NEON, and for any CPU; they need fixed-size vectors.
  PRIVATE "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)")

orthant_sources(file_sources ${file_folders})
add_library(orthant_files STATIC ${file_sources})
target_link_libraries(orthant_files
  PUBLIC orthant_core HDF5::HDF5 ${HDF5_HL_LIBRARIES} nlohmann_json::nlohmann_json
  PRIVATE OpenMP::OpenMP_CXX TIFF::TIFF PkgConfig::SNDFILE PNG::PNG OpenSSL::Crypto)

set_target_properties(orthant_core orthant_files PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

add_library(orthant SHARED api.cpp)
add_library(orthant::orthant ALIAS orthant)
target_compile_features(orthant PUBLIC cxx_std_20)
target_include_directories(orthant PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(orthant PUBLIC MPI::MPI_CXX PRIVATE orthant_core)
set_target_properties(orthant PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
