file(GLOB program_sources CONFIGURE_DEPENDS orthant/*.cpp)
add_library(orthant_commands OBJECT ${program_sources})
target_link_libraries(orthant_commands PUBLIC orthant_headers fmt::fmt
  PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
# Its files share CLI11, which is slow to compile, and hold no hot loop.
set_target_properties(orthant_commands PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_compile_options(orthant_commands PRIVATE -O1)

add_executable(orthant_program)
target_link_libraries(orthant_program PRIVATE orthant_commands orthant_archive)
set_target_properties(orthant_program PROPERTIES OUTPUT_NAME orthant)

add_custom_command(TARGET orthant_program POST_BUILD
  COMMAND orthant_program --man > ${PROJECT_BINARY_DIR}/orthant.1
  COMMAND orthant_program --completion > ${PROJECT_BINARY_DIR}/orthant.bash
  BYPRODUCTS ${PROJECT_BINARY_DIR}/orthant.1 ${PROJECT_BINARY_DIR}/orthant.bash)

if(ORTHANT_BUILD_TESTS)
  # That this links proves that the program needs nothing but what the library exports.
  add_executable(orthant_as_client)
  target_link_libraries(orthant_as_client PRIVATE orthant_commands orthant)
endif()

if(ORTHANT_BUILD_BENCHMARKS AND ORTHANT_WITH_MPI)
  add_executable(pass_benchmark benchmarks/pass_benchmark.cpp)
  target_link_libraries(pass_benchmark PRIVATE orthant_archive orthant_internals)
  add_executable(api_benchmark benchmarks/api_benchmark.cpp)
  target_link_libraries(api_benchmark PRIVATE orthant)
endif()
