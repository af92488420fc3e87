foreach(name alerts chart helm metrics package)
  add_test(NAME packaging.${name}
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(packaging.${name} PROPERTIES
    LABELS packaging SKIP_RETURN_CODE 77 TIMEOUT 300)
endforeach()
