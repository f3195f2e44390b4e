find_package(GTest REQUIRED)
find_package(ZLIB REQUIRED)
find_package(nlohmann_json REQUIRED)

function(add_suite name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name}_tests PRIVATE GTest::gmock ${ARGN})
  target_compile_options(${name}_tests PRIVATE $<$<CONFIG:Release>:-O1>)
endfunction()

pkg_check_modules(MPFR REQUIRED IMPORTED_TARGET mpfr)
add_suite(library tangentia::tangentia PkgConfig::MPFR)
set_source_files_properties(library/precise_spectrum.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_compile_definitions(library_tests PRIVATE TANGENTIA_TEST_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")
add_test(NAME library COMMAND library_tests)
# The tests that check the vector loops run again on each slower instruction set that there is.
set(vectorised Activations.* Engines.* FiniteKernel.* Forecast.*Float32* GramOperator.* Kernel.*
               Monitors.* Optimizers.* SplitSamples.* UserKernel.* *Property.*)
list(JOIN vectorised : vectorised)
foreach(position RANGE 1 3)
  add_test(NAME library_instruction_set_${position}
           COMMAND library_tests ${position} --gtest_filter=${vectorised})
  set_tests_properties(library_instruction_set_${position} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_subdirectory(fuzz)

add_suite(command tangentia_io ZLIB::ZLIB nlohmann_json::nlohmann_json GTest::gtest_main)
add_dependencies(command_tests tangentia_command)
target_compile_definitions(command_tests PRIVATE TANGENTIA_COMMAND="$<TARGET_FILE:tangentia_command>")
if(TANGENTIA_MPI)
  target_compile_definitions(command_tests PRIVATE TANGENTIA_MPIEXEC="${MPIEXEC_EXECUTABLE}")
endif()
add_test(NAME command COMMAND command_tests --gtest_filter=-Scale.*)
add_test(NAME command_at_scale COMMAND command_tests --gtest_filter=Scale.*)

if(TANGENTIA_BUILD_PYTHON)
  file(GLOB modules CONFIGURE_DEPENDS python/test_*.py)
  foreach(module ${modules})
    cmake_path(GET module STEM name)
    string(REPLACE test_ python_ name ${name})
    add_test(NAME ${name} COMMAND ${Python_EXECUTABLE} -m pytest -q -p no:cacheprovider ${module})
    set_tests_properties(${name} PROPERTIES ENVIRONMENT
      "PYTHONPATH=${PROJECT_BINARY_DIR}/python;TANGENTIA_COMMAND=$<TARGET_FILE:tangentia_command>")
  endforeach()
endif()

add_test(NAME installed_package
  COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DEXAMPLES=${PROJECT_SOURCE_DIR}/examples
          -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/installed_package.cmake)
