function(muster_library target)
  add_library(${target} STATIC)
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  muster_use_precompiled_headers(${target} library_headers)
endfunction()

# muster_layer(FOLDER UNIT unit [FLAT] [USES folder...] [LIBRARIES target...])
#
# Makes a library from src/FOLDER, named muster_ and the folder's path with underscores. USES is
# also the rule that the `layers` test holds the folder's includes to: a layer may include the
# layers it uses, and the ones that those use. The subfolders of a FLAT layer are other layers.
#
# A unity build compiles all the layers of a UNIT as one file, so that the headers and templates
# that they have in common are compiled once.
function(muster_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "FLAT" "UNIT" "USES;LIBRARIES")
  string(MAKE_C_IDENTIFIER ${folder} name)
  if(CMAKE_UNITY_BUILD)
    set(target ${layer_UNIT}_unit)
  else()
    set(target ${name}_layer)
    muster_library(${target})
  endif()
  add_library(muster_${name} ALIAS ${target})
  set(glob GLOB_RECURSE)
  if(layer_FLAT)
    set(glob GLOB)
  endif()
  file(${glob} sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  target_sources(${target} PRIVATE ${sources})
  target_link_libraries(${target} PUBLIC ${layer_LIBRARIES})

  set(visible ${folder})
  foreach(used_folder IN LISTS layer_USES)
    string(MAKE_C_IDENTIFIER ${used_folder} used)
    if(NOT ${used}_target STREQUAL target)
      target_link_libraries(${target} PUBLIC muster_${used})
    endif()
    get_property(inherited GLOBAL PROPERTY MUSTER_VISIBLE_FROM_${used_folder})
    list(APPEND visible ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_property(GLOBAL PROPERTY MUSTER_VISIBLE_FROM_${folder} ${visible})
  set_property(GLOBAL APPEND PROPERTY MUSTER_LAYERS ${folder})
  # An alias cannot be given sources or flags.
  set(${name}_target ${target} PARENT_SCOPE)
endfunction()
