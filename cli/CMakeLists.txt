find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(tangentia_command ${sources})
set_target_properties(tangentia_command
  PROPERTIES OUTPUT_NAME tangentia RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_libraries(tangentia_command
  PRIVATE tangentia_io CLI11::CLI11 nlohmann_json::nlohmann_json)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI COMPONENTS CXX QUIET)
option(TANGENTIA_MPI "Let mpirun split the command's work between processes" ${MPI_FOUND})
if(TANGENTIA_MPI)
  find_package(MPI REQUIRED COMPONENTS CXX)
  target_sources(tangentia_command PRIVATE mpi/world.cpp)
  target_link_libraries(tangentia_command PRIVATE MPI::MPI_CXX)
else()
  target_sources(tangentia_command PRIVATE mpi/absent.cpp)
endif()
# Nothing here is hot, and the two header-only libraries take long to optimise.
target_compile_options(tangentia_command PRIVATE $<$<CONFIG:Release>:-O1>)

install(TARGETS tangentia_command)
