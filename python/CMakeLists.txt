find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(_core PRIVATE tangentia_workflow)
target_compile_options(nanobind-static PRIVATE -w)
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
# A process may have loaded an older libstdc++ already, so the module hides a copy of its own.
target_link_options(_core PRIVATE -static-libstdc++ LINKER:--exclude-libs,ALL)
# The same for libgcc's conversions of 16-bit floats, which <format> uses. Unwinding stays shared.
target_link_libraries(_core PRIVATE gcc)

set(package ${CMAKE_CURRENT_BINARY_DIR}/tangentia)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS tangentia/*.py)
add_custom_command(OUTPUT ${package}/_results.pyi DEPENDS _core write_stubs.py ${modules}
  COMMAND ${Python_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/write_stubs.py ${package})
add_custom_target(stubs ALL DEPENDS ${package}/_results.pyi)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION tangentia)
  install(DIRECTORY ${package} DESTINATION . FILES_MATCHING PATTERN *.pyi)
else()
  # The build folder's python/ is then a package, which the tests import.
  file(MAKE_DIRECTORY ${package})
  foreach(module ${modules} ${CMAKE_CURRENT_SOURCE_DIR}/tangentia/_core.pyi)
    cmake_path(GET module FILENAME name)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
