# For `pip install`: the system's libraries where they are present, and otherwise our own copies.
find_package(Threads REQUIRED)
find_package(PkgConfig)
if(PkgConfig_FOUND)
  pkg_check_modules(TANGENTIA_HIGHWAY IMPORTED_TARGET GLOBAL libhwy>=1.0)
  pkg_check_modules(TANGENTIA_OPENBLAS IMPORTED_TARGET GLOBAL openblas)
  pkg_check_modules(KISSFFT kissfft-float)
endif()
find_path(LAPACK_HEADER lapack.h HINTS ${TANGENTIA_OPENBLAS_INCLUDE_DIRS})

function(stop_for what)
  message(FATAL_ERROR "${what} is missing and could not be fetched. Install the libraries with:\n"
          "  sudo apt-get install pkg-config libhwy-dev libopenblas-dev liblapacke-dev libkissfft-dev")
endfunction()

# Unpacks the release that Debian 12 packages into ${PROJECT_BINARY_DIR}/fetched.
function(fetch name version hash)
  string(SUBSTRING ${name} 0 1 initial)
  set(archive ${PROJECT_BINARY_DIR}/${name}.tar.gz)
  foreach(mirror deb archive)
    file(DOWNLOAD http://${mirror}.debian.org/debian/pool/main/${initial}/${name}/${name}_${version}.orig.tar.gz
         ${archive} TIMEOUT 120 STATUS ignored)
    file(SHA256 ${archive} found)
    if(found STREQUAL hash)
      file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${PROJECT_BINARY_DIR}/fetched)
      return()
    endif()
  endforeach()
  stop_for(${name})
endfunction()

if(NOT TANGENTIA_HIGHWAY_FOUND)
  fetch(highway 1.0.3 566fc77315878473d9a6bd815f7de78c73734acdcb745c3dde8579560ac5440e)
  set(folder ${PROJECT_BINARY_DIR}/fetched/highway-1.0.3)
  add_library(highway STATIC ${folder}/hwy/targets.cc ${folder}/hwy/per_target.cc)
  set_target_properties(highway PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_include_directories(highway SYSTEM PUBLIC ${folder})
  add_library(PkgConfig::TANGENTIA_HIGHWAY ALIAS highway)
  install(FILES ${folder}/LICENSE DESTINATION tangentia/licenses RENAME highway)
endif()

if(NOT KISSFFT_FOUND)
  fetch(kissfft 131.1.0 76c1aac87ddb7258f34b08a13f0eebf9e53afa299857568346aa5c82bcafaf1a)
  set(folder ${PROJECT_BINARY_DIR}/fetched)
  file(COPY ${folder}/kissfft-131.1.0/kissfft.hh DESTINATION ${folder}/include/kissfft)
  include_directories(SYSTEM ${folder}/include)
  install(FILES ${folder}/kissfft-131.1.0/COPYING DESTINATION tangentia/licenses RENAME kissfft)
endif()

if(NOT TANGENTIA_OPENBLAS_FOUND OR NOT LAPACK_HEADER)
  # SciPy's build of OpenBLAS, a build requirement. It prefixes its symbols, so it clashes with none.
  find_package(Python REQUIRED COMPONENTS Interpreter)
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import scipy_openblas32 as b; print(b.__path__[0], end='')"
                  OUTPUT_VARIABLE folder RESULT_VARIABLE failed)
  if(failed)
    stop_for(OpenBLAS)
  endif()
  if(NOT TARGET PkgConfig::TANGENTIA_OPENBLAS)
    add_library(PkgConfig::TANGENTIA_OPENBLAS INTERFACE IMPORTED GLOBAL)
  endif()
  set(renamed cblas_dgemm cblas_dsyrk cblas_dtrsm cblas_dtrsv dpotrf_ dpstrf_ dstevd_ dsyevd_
              LAPACK_dpotrf LAPACK_dpstrf LAPACK_dstevd LAPACK_dsyevd
              openblas_get_num_threads openblas_set_num_threads)
  list(TRANSFORM renamed REPLACE ".+" "\\0=scipy_\\0")
  set_target_properties(PkgConfig::TANGENTIA_OPENBLAS PROPERTIES
    INTERFACE_INCLUDE_DIRECTORIES ${folder}/include
    INTERFACE_LINK_LIBRARIES ${folder}/lib/libscipy_openblas.so
    INTERFACE_COMPILE_DEFINITIONS "${renamed}")
  install(DIRECTORY ${folder}/lib/ DESTINATION tangentia/lib FILES_MATCHING PATTERN "*.so*")
endif()
