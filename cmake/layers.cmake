# muster_layer(NAME [USES layer...] [LIBRARIES target...])
#
# Makes the library muster_NAME from src/NAME. USES is also the rule that the `layers` test holds
# the folder's includes to: a layer may include the layers it uses, and the ones that those use.
function(muster_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "USES;LIBRARIES")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(muster_${name} STATIC ${sources})
  target_include_directories(muster_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(muster_${name} PUBLIC ${layer_LIBRARIES})

  set(visible ${name})
  foreach(used IN LISTS layer_USES)
    target_link_libraries(muster_${name} PUBLIC muster_${used})
    get_target_property(inherited muster_${used} VISIBLE_LAYERS)
    list(APPEND visible ${inherited})
  endforeach()
  list(REMOVE_DUPLICATES visible)
  set_target_properties(muster_${name} PROPERTIES VISIBLE_LAYERS "${visible}")
  set_property(GLOBAL APPEND PROPERTY MUSTER_LAYERS ${name})
endfunction()
