# Each layer is a target, made of the files in its folder. docs/architecture.md has their order.
configure_file(${PROJECT_SOURCE_DIR}/cmake/config.hpp.in ${PROJECT_BINARY_DIR}/include/orthant/config.hpp)

# What a user of the library sees.
add_library(orthant_headers INTERFACE)
target_compile_features(orthant_headers INTERFACE cxx_std_20)
target_include_directories(orthant_headers INTERFACE
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include;${PROJECT_BINARY_DIR}/include>"
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(orthant_headers INTERFACE $<$<BOOL:${ORTHANT_WITH_MPI}>:MPI::MPI_CXX>)

# What every layer sees, and the tests and benchmarks that reach inside.
add_library(orthant_internals INTERFACE)
target_include_directories(orthant_internals INTERFACE .)
target_link_libraries(orthant_internals INTERFACE orthant_headers Eigen3::Eigen fmt::fmt cereal::cereal
  nlohmann_json::nlohmann_json hwy::hwy LAPACK::LAPACK OpenMP::OpenMP_CXX ${CMAKE_DL_LIBS})
target_compile_definitions(orthant_internals INTERFACE EIGEN_USE_BLAS EIGEN_DONT_PARALLELIZE
  "HWY_DISABLED_TARGETS=~(${kernel_targets})")

# The files that this build leaves out.
set(absent ${CMAKE_CURRENT_SOURCE_DIR}/io/without_hdf5.cpp)
foreach(needs MPI:parallel/mpi MPI:pipeline/mpi SCALAPACK:linalg/block_cyclic TIFF:io/formats/tiff
    SOUND:io/formats/sound HDF5:tools/report)
  string(REPLACE : ";" needs ${needs})
  list(POP_FRONT needs feature)
  if(NOT ORTHANT_WITH_${feature})
    list(APPEND absent ${CMAKE_CURRENT_SOURCE_DIR}/${needs}.cpp)
  endif()
endforeach()

# A layer compiles as one unit, as most of the time goes into the libraries' templates.
function(orthant_layer name)
  cmake_parse_arguments(arg "" "" "FOLDERS;LIBRARIES" ${ARGN})
  if(NOT arg_FOLDERS)
    set(arg_FOLDERS ${name})
  endif()
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  list(REMOVE_ITEM sources ${absent})
  add_library(orthant_${name} OBJECT ${sources})
  target_link_libraries(orthant_${name} PRIVATE orthant_internals ${arg_LIBRARIES})
  set_target_properties(orthant_${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  set(layers ${layers} orthant_${name} PARENT_SCOPE)
endfunction()

orthant_layer(base)
orthant_layer(parallel)
orthant_layer(kernels FOLDERS kernels kernels/cpu)
# Highway includes a file in itself.
set_target_properties(orthant_kernels PROPERTIES UNITY_BUILD OFF)
target_compile_options(orthant_kernels PRIVATE -ffp-contract=fast $<$<CONFIG:Release>:-O3>)
orthant_layer(linalg LIBRARIES $<$<BOOL:${ORTHANT_WITH_SCALAPACK}>:${SCALAPACK_LIBRARY}>)
orthant_layer(samples FOLDERS samples optimize)
orthant_layer(metrics FOLDERS metrics simulate)
orthant_layer(prepare)
orthant_layer(mixture)
file(GLOB methods RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/methods CONFIGURE_DEPENDS methods/*)
list(FILTER methods EXCLUDE REGEX "\\.")
foreach(method ${methods})
  orthant_layer(${method} FOLDERS methods/${method})
endforeach()
orthant_layer(methods)
orthant_layer(verdict)
orthant_layer(io FOLDERS io io/formats io/results LIBRARIES
  $<$<BOOL:${ORTHANT_WITH_TIFF}>:TIFF::TIFF> $<$<BOOL:${ORTHANT_WITH_SOUND}>:PkgConfig::SNDFILE>)
if(ORTHANT_WITH_HDF5)
  # Only this layer sees HDF5's headers.
  orthant_layer(hdf5 FOLDERS io/hdf5 LIBRARIES HDF5::HDF5 ${HDF5_HL_LIBRARIES})
  orthant_layer(report LIBRARIES PNG::PNG)
else()
  target_sources(orthant_io PRIVATE io/without_hdf5.cpp)
endif()
orthant_layer(pipeline FOLDERS checkpoint pipeline tools)

file(GLOB_RECURSE all_files CONFIGURE_DEPENDS *pp ${PROJECT_SOURCE_DIR}/include/*pp)
set(digest ${CMAKE_CURRENT_BINARY_DIR}/digest.cpp)
add_custom_command(OUTPUT ${digest} DEPENDS ${all_files} CMakeLists.txt VERBATIM
  COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -DOUTPUT=${digest}
    "-DSETTINGS=${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION} $<CONFIG> ${CMAKE_CXX_FLAGS} ${Eigen3_VERSION} ${hwy_VERSION}"
    -P ${PROJECT_SOURCE_DIR}/cmake/digest.cmake)
add_library(orthant_digest OBJECT ${digest})

# The shared library exports only the public API, so its users need none of its dependencies. The
# program takes the same objects from an archive, and so is one file.
add_library(orthant SHARED)
add_library(orthant::orthant ALIAS orthant)
add_library(orthant_archive STATIC)
foreach(target orthant orthant_archive)
  target_link_libraries(${target} PUBLIC orthant_headers PRIVATE ${layers} orthant_digest)
endforeach()
set_target_properties(orthant PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
