cmake_minimum_required(VERSION 3.25)
project(Muster VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# A library is compiled without waiting for the ones that it uses.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(BUILD_TESTING "Build the tests and benchmarks" ON)
option(MUSTER_MIMALLOC "Allocate with mimalloc, which sanitizers cannot see into" ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
# Clang warns of what libstdc++ 12 has deprecated and still uses itself, in std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# GCC takes the copying of an InlinedVector's unused storage for a mistake.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
# A precompiled header serves only files that agree with it on this.
add_compile_options(-pthread)

include(cmake/dependencies.cmake)
include(cmake/dashboard.cmake)
include(cmake/embed.cmake)
include(cmake/layers.cmake)
include(cmake/precompiled.cmake)

add_subdirectory(src)
include(cmake/packaging.cmake)
if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
  # Only a release is ever packaged.
  if(CMAKE_BUILD_TYPE STREQUAL "Release")
    add_subdirectory(tests/packaging)
  endif()
endif()
