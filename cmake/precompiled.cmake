# Headers are precompiled for a build that goes file by file, and only those of other people's
# libraries: with one of Muster's own among them, a file that forgot to include it would compile.
option(MUSTER_PRECOMPILE "Precompile the headers of the libraries" OFF)

set(MUSTER_LIBRARY_HEADERS
  <algorithm> <chrono> <deque> <filesystem> <functional> <map> <memory> <mutex> <optional> <ranges>
  <set> <span> <string> <thread> <variant> <vector>
  <absl/container/btree_map.h> <absl/container/btree_set.h> <absl/container/flat_hash_map.h>
  <absl/container/inlined_vector.h> <absl/container/node_hash_map.h> <absl/strings/str_split.h>
  <boost/json/value.hpp> <fmt/format.h>)

# muster_precompile_headers(NAME HEADER...) makes a set of them, under this folder's flags.
function(muster_precompile_headers name)
  if(NOT MUSTER_PRECOMPILE)
    return()
  endif()
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE absl::flat_hash_map Boost::json fmt::fmt)
  target_precompile_headers(${name} PRIVATE ${ARGN})
endfunction()

function(muster_use_precompiled_headers target name)
  if(MUSTER_PRECOMPILE)
    target_precompile_headers(${target} REUSE_FROM ${name})
  endif()
endfunction()
