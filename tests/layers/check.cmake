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

function(check_file file layer visible)
  file(STRINGS ${SOURCES}/${file} includes REGEX "^ *# *include")
  foreach(include IN LISTS includes)
    string(REGEX MATCH "([<\"])(([^/>\"]*)[^>\"]*)" _ "${include}")
    set(opening ${CMAKE_MATCH_1})
    set(header ${CMAKE_MATCH_2})
    set(folder ${CMAKE_MATCH_3})
    if(opening STREQUAL "\"" OR IS_DIRECTORY ${SOURCES}/${folder})
      if(NOT folder IN_LIST visible)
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

separate_arguments(RULES)
foreach(rule IN LISTS RULES)
  string(REGEX MATCHALL "[^:,]+" visible ${rule})
  list(POP_FRONT visible layer)
  file(GLOB_RECURSE files RELATIVE ${SOURCES} ${SOURCES}/${layer}/*.cpp ${SOURCES}/${layer}/*.h)
  foreach(file IN LISTS files)
    check_file(${file} ${layer} "${visible}")
  endforeach()
endforeach()

get_property(breached GLOBAL PROPERTY breached)
if(breached)
  message(FATAL_ERROR "The layers are breached; src/CMakeLists.txt says what each may use.")
endif()
