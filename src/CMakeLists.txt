# Headers that only the build needs.
find_path(TANGENTIA_KISSFFT_INCLUDE kissfft/kissfft.hh)
find_path(TANGENTIA_LAPACK_INCLUDE lapack.h HINTS ${TANGENTIA_OPENBLAS_INCLUDE_DIRS})
if(NOT TANGENTIA_KISSFFT_INCLUDE)
  message(FATAL_ERROR " KISS FFT's kissfft/kissfft.hh is missing; install libkissfft-dev.")
elseif(NOT TANGENTIA_LAPACK_INCLUDE)
  message(FATAL_ERROR " LAPACK's lapack.h is missing; install liblapacke-dev.")
endif()

add_library(tangentia)
add_library(tangentia::tangentia ALIAS tangentia)
set_target_properties(tangentia PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD_MODE GROUP)
foreach(folder analysis backend/cpu backend/simd core data dynamics figures kernel linalg model sphere
               real study train)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  target_sources(tangentia PRIVATE ${sources})
  # Highway includes each of its files again for every instruction set, so they stay apart.
  if(NOT folder STREQUAL backend/simd)
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endif()
endforeach()
if(TANGENTIA_UNITY)
  target_precompile_headers(tangentia PRIVATE
    <algorithm> <cmath> <functional> <map> <memory> <random> <ranges> <sstream>)
endif()

target_compile_features(tangentia PUBLIC cxx_std_23)
target_include_directories(tangentia
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
         $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_include_directories(tangentia SYSTEM
  PRIVATE ${TANGENTIA_KISSFFT_INCLUDE} ${TANGENTIA_LAPACK_INCLUDE})
target_link_libraries(tangentia
  PRIVATE PkgConfig::TANGENTIA_HIGHWAY PkgConfig::TANGENTIA_OPENBLAS Threads::Threads)
target_compile_options(tangentia PRIVATE -fno-math-errno)

# The loops keep arrays of vectors, which rules out the instruction sets without a fixed width.
# Of the others, only those that differ in speed for floating point are built. The bit after
# HWY_NEON is NEON without AES, for which Highway 1.0.3 has no name and needs none.
target_compile_definitions(tangentia PRIVATE TANGENTIA_VERSION="${PROJECT_VERSION}"
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_SSE4|HWY_NEON|HWY_NEON<<1|HWY_EMU128|HWY_SCALAR))")
