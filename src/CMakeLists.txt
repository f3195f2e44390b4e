file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
list(FILTER sources EXCLUDE REGEX "/io/[^/]*$")

add_library(tangentia ${sources})
add_library(tangentia::tangentia ALIAS tangentia)
set_target_properties(tangentia PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(tangentia PUBLIC cxx_std_20)
target_include_directories(tangentia
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tangentia
  PRIVATE PkgConfig::TANGENTIA_HIGHWAY PkgConfig::TANGENTIA_OPENBLAS Threads::Threads)
target_compile_options(tangentia PRIVATE -fno-math-errno)

# The loops keep arrays of vectors, which rules out the instruction sets without a fixed width.
# Of the others, only those that differ in speed for floating point are built.
target_compile_definitions(tangentia PRIVATE
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
set_source_files_properties(base/version.cpp
  PROPERTIES COMPILE_DEFINITIONS TANGENTIA_VERSION="${PROJECT_VERSION}")


