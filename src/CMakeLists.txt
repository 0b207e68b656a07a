# orthant_core is everything that works on samples; orthant_files adds what reads and writes them.
# The installed library exports only the public API, so its users need none of its dependencies.
function(orthant_sources variable)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

orthant_sources(core_sources ica kernels linalg metrics noisy nonneg optimize parallel pipeline
  samples simulate whiten)
add_library(orthant_core STATIC ${core_sources})
target_include_directories(orthant_core PUBLIC ${PROJECT_SOURCE_DIR}/include .)
target_link_libraries(orthant_core
  PUBLIC MPI::MPI_CXX Eigen3::Eigen fmt::fmt hwy::hwy LAPACK::LAPACK
  PRIVATE OpenMP::OpenMP_CXX)
target_compile_definitions(orthant_core
  PUBLIC EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE ORTHANT_VERSION="${PROJECT_VERSION}"
  # Kernels are built for AVX-512, AVX2 or NEON, and for any CPU; they need fixed-size vectors.
  PRIVATE "HWY_DISABLED_TARGETS=~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR)")
file(GLOB kernel_sources kernels/*.cpp)
set_source_files_properties(${kernel_sources} PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

orthant_sources(file_sources commands io)
add_library(orthant_files STATIC ${file_sources})
target_link_libraries(orthant_files
  PUBLIC orthant_core HDF5::HDF5 ${HDF5_HL_LIBRARIES} nlohmann_json::nlohmann_json)

add_library(orthant SHARED api.cpp)
add_library(orthant::orthant ALIAS orthant)
target_compile_features(orthant PUBLIC cxx_std_20)
target_include_directories(orthant PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(orthant PUBLIC MPI::MPI_CXX PRIVATE orthant_core)
set_target_properties(orthant PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
