# muster_embed_manifests(TARGET HEADER FUNCTION FOLDER)
#
# Defines `std::string_view FUNCTION()`, which HEADER declares, to return the YAML files of FOLDER
# as one text of several documents.
function(muster_embed_manifests target header function folder)
  file(GLOB files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(text "")
  foreach(file IN LISTS files)
    file(READ ${file} document)
    string(APPEND text "---\n${document}\n")
  endforeach()

  string(MAKE_C_IDENTIFIER ${function} name)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
#include "@header@"

std::string_view @function@() { return R"manifests(@text@)manifests"; }
]])
  set_source_files_properties(${source} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${source})
endfunction()
