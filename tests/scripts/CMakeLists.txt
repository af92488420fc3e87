add_test(NAME scripts.lint
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/lint_test.sh ${PROJECT_BINARY_DIR})
set_tests_properties(scripts.lint PROPERTIES LABELS scripts SKIP_RETURN_CODE 77 TIMEOUT 300)
