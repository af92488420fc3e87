function(muster_library target)
  add_library(${target} STATIC)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  muster_use_precompiled_headers(${target} library_headers)
endfunction()

# muster_layer(NAME UNIT unit [USES layer...] [LIBRARIES target...])
#
# Makes the library muster_NAME from src/NAME. USES is also the rule that the `layers` test holds
# the folder's includes to: a layer may include the layers it uses, and the ones that those use.
#
# A unity build compiles all the layers of a UNIT as one file, so that the headers and templates
# that they have in common are compiled once.
function(muster_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "UNIT" "USES;LIBRARIES")
  if(CMAKE_UNITY_BUILD)
    set(target ${layer_UNIT}_unit)
  else()
    set(target ${name}_layer)
    muster_library(${target})
  endif()
  add_library(muster_${name} ALIAS ${target})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  target_link_libraries(${target} PUBLIC ${layer_LIBRARIES})

  set(visible ${name})
  foreach(used IN LISTS layer_USES)
    if(NOT ${used}_target STREQUAL target)
      target_link_libraries(${target} PUBLIC muster_${used})
    endif()
    get_property(inherited GLOBAL PROPERTY MUSTER_VISIBLE_FROM_${used})
    list(APPEND visible ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_property(GLOBAL PROPERTY MUSTER_VISIBLE_FROM_${name} ${visible})
  set_property(GLOBAL APPEND PROPERTY MUSTER_LAYERS ${name})
  # An alias cannot be given sources or flags.
  set(${name}_target ${target} PARENT_SCOPE)
endfunction()
