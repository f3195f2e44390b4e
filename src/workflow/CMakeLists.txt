file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(tangentia_workflow STATIC ${sources})
set_target_properties(tangentia_workflow PROPERTIES POSITION_INDEPENDENT_CODE ON)
# Nothing here is hot, and formatting takes long to optimise.
target_compile_options(tangentia_workflow PRIVATE $<$<CONFIG:Release>:-O1>)
target_include_directories(tangentia_workflow PUBLIC ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(tangentia_workflow PUBLIC tangentia::tangentia)
