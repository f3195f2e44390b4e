# For `pip install`: the system's libraries where they are present, and otherwise our own copies.
include(FetchContent)
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(TANGENTIA_HIGHWAY IMPORTED_TARGET GLOBAL libhwy>=1.0)
  pkg_check_modules(TANGENTIA_OPENBLAS IMPORTED_TARGET GLOBAL openblas)
  pkg_check_modules(KISSFFT kissfft-float)
endif()
find_path(TANGENTIA_LAPACK_INCLUDE lapack.h HINTS ${TANGENTIA_OPENBLAS_INCLUDE_DIRS})

# The sources of the release that Debian 12 packages, which is the one that the tests run on.
macro(fetch name file hash)
  FetchContent_Declare(${name}
    URL http://deb.debian.org/debian/pool/main/${file} http://archive.debian.org/debian/pool/main/${file}
    URL_HASH SHA256=${hash}
    SOURCE_DIR ${PROJECT_BINARY_DIR}/fetched/${name}
    SOURCE_SUBDIR without-its-own-build)
  FetchContent_MakeAvailable(${name})
endmacro()

if(NOT TANGENTIA_HIGHWAY_FOUND)
  fetch(highway h/highway/highway_1.0.3.orig.tar.gz
        566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e)
  add_library(highway STATIC ${highway_SOURCE_DIR}/hwy/targets.cc ${highway_SOURCE_DIR}/hwy/per_target.cc)
  set_target_properties(highway PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF)
  target_include_directories(highway SYSTEM PUBLIC ${highway_SOURCE_DIR})
  add_library(PkgConfig::TANGENTIA_HIGHWAY ALIAS highway)
  install(FILES ${highway_SOURCE_DIR}/LICENSE DESTINATION tangentia/licenses RENAME highway)
endif()

if(NOT KISSFFT_FOUND)
  fetch(kissfft k/kissfft/kissfft_131.1.0.orig.tar.gz
        76c1aac87ddb7258f34b08a13f0eebf9e53afa299857568346aa5c82bcafaf1a)
  set(TANGENTIA_KISSFFT_INCLUDE ${PROJECT_BINARY_DIR}/fetched)
  install(FILES ${kissfft_SOURCE_DIR}/COPYING DESTINATION tangentia/licenses RENAME kissfft)
endif()

if(NOT TANGENTIA_OPENBLAS_FOUND OR NOT TANGENTIA_LAPACK_INCLUDE)
  # SciPy's build of OpenBLAS, a build requirement. It prefixes its symbols, so it clashes with none.
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as b; print(b.__path__[0], end='')"
                  OUTPUT_VARIABLE folder RESULT_VARIABLE failed)
  if(failed)
    message(FATAL_ERROR " OpenBLAS is missing; install pkg-config, libopenblas-dev and liblapacke-dev.")
  endif()
  if(NOT TARGET PkgConfig::TANGENTIA_OPENBLAS)
    add_library(PkgConfig::TANGENTIA_OPENBLAS INTERFACE IMPORTED GLOBAL)
  endif()
  set(renamed cblas_dgemm cblas_dsyrk cblas_dtrsm cblas_dtrsv dpotrf_ dpstrf_ dstevd_ dsyevd_
              LAPACK_dpotrf LAPACK_dpstrf LAPACK_dstevd LAPACK_dsyevd
              openblas_get_num_threads openblas_set_num_threads)
  list(TRANSFORM renamed REPLACE ".+" "\\0=scipy_\\0")
  set(TANGENTIA_LAPACK_INCLUDE ${folder}/include)
  set_target_properties(PkgConfig::TANGENTIA_OPENBLAS PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES ${folder}/include
    INTERFACE_LINK_LIBRARIES ${folder}/lib/libscipy_openblas.so
    INTERFACE_COMPILE_DEFINITIONS "${renamed}")
  install(DIRECTORY ${folder}/lib/ DESTINATION tangentia/lib FILES_MATCHING PATTERN "*.so*")
endif()
