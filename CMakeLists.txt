cmake_minimum_required(VERSION 3.22)
project(tangentia VERSION 0.1.0 LANGUAGES CXX)

option(TANGENTIA_BUILD_COMMAND "Build the tangentia command" ${PROJECT_IS_TOP_LEVEL})
option(TANGENTIA_BUILD_PYTHON "Build the Python module" OFF)
option(TANGENTIA_BUILD_TESTS "Build the tests and examples" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
# GCC 12 reports false overlaps in std::string (its bug 105651).
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)

include(GNUInstallDirs)
if(SKBUILD)
  include(cmake/wheel-dependencies.cmake)
else()
  include(cmake/dependencies.cmake)
endif()

add_subdirectory(src)
if(TANGENTIA_BUILD_COMMAND)
  add_subdirectory(src/io)
  add_subdirectory(cli)
endif()
if(TANGENTIA_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(TANGENTIA_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(SKBUILD)
  return()
endif()
include(CMakePackageConfigHelpers)
install(TARGETS tangentia EXPORT tangentia-targets)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/tangentia)
write_basic_package_version_file(tangentia-config-version.cmake COMPATIBILITY SameMinorVersion)
install(DIRECTORY include/tangentia TYPE INCLUDE)
install(EXPORT tangentia-targets NAMESPACE tangentia:: DESTINATION ${package_dir})
install(FILES cmake/tangentia-config.cmake cmake/dependencies.cmake
              ${PROJECT_BINARY_DIR}/tangentia-config-version.cmake
        DESTINATION ${package_dir})
