# muster_embed_dashboard(TARGET) bundles web/, and defines the functions of service/http/dashboard.h.
# The build runs this same file as a script, to turn the bundle into source.
if(CMAKE_SCRIPT_MODE_FILE)
  set(source "#include \"service/http/dashboard.h\"\n")
  foreach(name IN ITEMS page script style)
    file(READ ${${name}} bytes HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
    string(APPEND source
      "std::string_view muster::service::dashboard_${name}() { return \"${bytes}\"; }\n")
  endforeach()
  file(WRITE ${output} "${source}")
  return()
endif()

function(muster_embed_dashboard target)
  find_program(ESBUILD esbuild REQUIRED)
  set(web ${PROJECT_SOURCE_DIR}/web)
  set(out ${CMAKE_CURRENT_BINARY_DIR}/dashboard)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${web}/src/*)
  add_custom_command(OUTPUT ${out}/dashboard.cpp
    COMMAND ${ESBUILD} ${web}/src/main.ts --bundle --minify --format=esm --log-level=warning
      --outfile=${out}/app.js
    COMMAND ${CMAKE_COMMAND} -Dpage=${web}/index.html -Dscript=${out}/app.js -Dstyle=${out}/app.css
      -Doutput=${out}/dashboard.cpp -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${sources} ${web}/index.html ${web}/tsconfig.json ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  set_source_files_properties(${out}/dashboard.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_sources(${target} PRIVATE ${out}/dashboard.cpp)
endfunction()
