find_package(ZLIB REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(MUPARSER REQUIRED IMPORTED_TARGET muparser)
pkg_check_modules(UNPACKERS REQUIRED IMPORTED_TARGET libpng libturbojpeg libzip)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tangentia_io STATIC ${sources})
target_compile_options(tangentia_io PRIVATE $<$<CONFIG:Release>:-O2>)
target_include_directories(tangentia_io PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tangentia_io
  PUBLIC tangentia::tangentia
  PRIVATE ZLIB::ZLIB ${CSV_LIBRARY} PkgConfig::UTF8PROC PkgConfig::MUPARSER PkgConfig::UNPACKERS)
