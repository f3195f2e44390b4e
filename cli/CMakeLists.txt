find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(tangentia_command ${sources})
set_target_properties(tangentia_command
  PROPERTIES OUTPUT_NAME tangentia RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(tangentia_command PRIVATE .)
target_link_libraries(tangentia_command
  PRIVATE tangentia_workflow tangentia_io tangentia_world CLI11::CLI11 nlohmann_json::nlohmann_json)
# Nothing here is hot, and the two header-only libraries take long to optimise.
target_compile_options(tangentia_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(flags/parser.cpp
  PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -O0)

install(TARGETS tangentia_command)
