# Both the build and the installed package read this file. It asks for GCC's standard library, so
# that Clang can still build the fuzzers against it.
include(CheckCXXSourceCompiles)
check_cxx_source_compiles("
  #include <version>
  static_assert(_GLIBCXX_RELEASE >= 16);
  int main() {}" TANGENTIA_HAS_GCC_16)
if(NOT TANGENTIA_HAS_GCC_16)
  message(FATAL_ERROR " Tangentia needs GCC 16, but ${CMAKE_CXX_COMPILER} is version "
          "${CMAKE_CXX_COMPILER_VERSION}; set CXX to a newer g++, and use a new build folder.")
endif()
