# cmake -DSOURCES=src -DRULES="model:model engine:engine,model" -P check.cmake
#
# A rule names a layer and the layers that it may include. Prints each breach, and fails on any.
cmake_minimum_required(VERSION 3.25)

set(pure_layers model engine)
set(impure_headers
  # Input and output
  cstdio stdio.h iostream istream ostream fstream filesystem syncstream unistd.h fcntl.h
  "sys/.*" "netinet/.*" "fmt/(os|ostream).h" "spdlog/.*" "curl/.*" httplib.h "prometheus/.*"
  # Threads
  thread mutex shared_mutex condition_variable future atomic semaphore latch barrier stop_token
  pthread.h "absl/synchronization/.*"
  # Clocks; <chrono> is needed for its types, so its clocks are caught where they are read
  ctime time.h absl/time/clock.h
  # JSON and YAML
  simdjson.h "boost/json.*" yaml.h)
list(JOIN impure_headers "|" impure)

function(breach file problem)
  message(NOTICE "${file}: ${problem}")
  set_property(GLOBAL PROPERTY breached TRUE)
endfunction()

# Sets `result` to the innermost layer that holds the file, or to nothing.
function(layer_of file result)
  cmake_path(GET file PARENT_PATH folder)
  while(folder AND NOT folder IN_LIST layers)
    cmake_path(GET folder PARENT_PATH folder)
  endwhile()
  set(${result} "${folder}" PARENT_SCOPE)
endfunction()

function(check_file file)
  layer_of(${file} layer)
  if(NOT layer)
    breach(${file} "it is in no layer")
    return()
  endif()
  file(STRINGS ${SOURCES}/${file} includes REGEX "^ *# *include")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "([<\"])(([^/>\"]*)[^>\"]*)" _ "${include}")
    set(opening ${CMAKE_MATCH_1})
    set(header ${CMAKE_MATCH_2})
    set(folder ${CMAKE_MATCH_3})
    if(opening STREQUAL "\"" OR IS_DIRECTORY ${SOURCES}/${folder})
      layer_of(${header} included)
      if(NOT included IN_LIST visible_from_${layer})
        breach(${file} "${layer} may not include ${header}")
      endif()
    elseif(layer IN_LIST pure_layers AND header MATCHES "^(${impure})$")
      breach(${file} "${layer} is pure, and may not include <${header}>")
    endif()
  endforeach()

  file(STRINGS ${SOURCES}/${file} clock_readings REGEX "_clock::now")
  if(clock_readings AND layer IN_LIST pure_layers)
    breach(${file} "${layer} is pure, and may not read a clock")
  endif()
endfunction()

# No two types at namespace scope share a name, whatever their namespaces, so that a search for a
# name finds one thing. clang-format puts those at the start of a line.
function(check_type_names file)
  file(STRINGS ${SOURCES}/${file} definitions
    REGEX "^(class|struct|enum|enum class) [A-Za-z0-9]+( final)? [:{]")
  list(JOIN definitions "\n" definitions)
  string(REGEX MATCHALL "(^|\n)(class|struct|enum class|enum) [A-Za-z0-9]+" heads "${definitions}")
  foreach(head IN LISTS heads)
    string(REGEX MATCH "[A-Za-z0-9]+$" name ${head})
    get_property(other GLOBAL PROPERTY file_of_${name})
    if(other)
      breach(${file} "${other} has a type named ${name} too")
    endif()
    set_property(GLOBAL PROPERTY file_of_${name} ${file})
  endforeach()
endfunction()

separate_arguments(RULES)
foreach(rule IN LISTS RULES)
  string(REGEX MATCHALL "[^:,]+" visible ${rule})
  list(POP_FRONT visible layer)
  list(APPEND layers ${layer})
  set(visible_from_${layer} ${visible})
endforeach()
file(GLOB_RECURSE files RELATIVE ${SOURCES} ${SOURCES}/*/*.cpp ${SOURCES}/*/*.h)
foreach(file IN LISTS files)
  check_file(${file})
  check_type_names(${file})
endforeach()

get_property(breached GLOBAL PROPERTY breached)
if(breached)
  message(FATAL_ERROR "A rule is breached. src/CMakeLists.txt says what each layer may use.")
endif()
