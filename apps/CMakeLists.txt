file(GLOB program_sources CONFIGURE_DEPENDS orthant/*.cpp)
add_executable(orthant_program ${program_sources})
target_link_libraries(orthant_program PRIVATE orthant_files CLI11::CLI11)
# Its files share CLI11, which is slow to compile, and hold no hot loop.
set_target_properties(orthant_program PROPERTIES OUTPUT_NAME orthant UNITY_BUILD ON
  UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(orthant_program PRIVATE -O1)

add_custom_command(TARGET orthant_program POST_BUILD
  COMMAND orthant_program --man > ${PROJECT_BINARY_DIR}/orthant.1
  COMMAND orthant_program --completion > ${PROJECT_BINARY_DIR}/orthant.bash
  BYPRODUCTS ${PROJECT_BINARY_DIR}/orthant.1 ${PROJECT_BINARY_DIR}/orthant.bash)

if(ORTHANT_BUILD_BENCHMARKS)
  add_executable(pass_benchmark benchmarks/pass_benchmark.cpp)
  target_link_libraries(pass_benchmark PRIVATE orthant_core)
  add_executable(api_benchmark benchmarks/api_benchmark.cpp)
  target_link_libraries(api_benchmark PRIVATE orthant HDF5::HDF5 ${HDF5_HL_LIBRARIES})
endif()
