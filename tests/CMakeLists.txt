# The stages of `gpudiag analyze` as calls, for the fuzz targets and the properties.
add_library(in_process STATIC EXCLUDE_FROM_ALL fuzz/in_process.cpp)
target_include_directories(in_process PUBLIC .)
target_link_libraries(in_process PUBLIC gpudiag_cli)

add_subdirectory(fuzz)

# Unit tests, for what the command line cannot reach. The rest are the pytest files beside them.
find_package(doctest QUIET)
find_package(rapidcheck QUIET)
if(NOT doctest_FOUND OR NOT rapidcheck_FOUND)
  return()
endif()
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(unit_tests unit_main.cpp ${sources})
target_link_libraries(unit_tests PRIVATE in_process doctest::doctest rapidcheck ZLIB::ZLIB)
target_compile_definitions(unit_tests PRIVATE SAMPLES_FOLDER="${PROJECT_SOURCE_DIR}/samples")
add_test(NAME unit_tests COMMAND unit_tests)
