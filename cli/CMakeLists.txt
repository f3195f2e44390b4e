find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tangentia_command ${sources})
set_target_properties(tangentia_command
  PROPERTIES OUTPUT_NAME tangentia RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tangentia_command
  PRIVATE tangentia_io tangentia_world CLI11::CLI11 nlohmann_json::nlohmann_json)
# Nothing here is hot, and the two header-only libraries take long to optimise.
target_compile_options(tangentia_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(parser.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

# A library of its own, so that turning MPI on recompiles nothing else.
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX QUIET)
option(TANGENTIA_MPI "Let mpirun split the command's work between processes" ${MPI_FOUND})
add_library(tangentia_world STATIC)
target_link_libraries(tangentia_world PRIVATE tangentia::tangentia)
if(TANGENTIA_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_sources(tangentia_world PRIVATE mpi/world.cpp)
  target_link_libraries(tangentia_world PRIVATE MPI::MPI_CXX)
else()
  target_sources(tangentia_world PRIVATE mpi/absent.cpp)
endif()

install(TARGETS tangentia_command)
