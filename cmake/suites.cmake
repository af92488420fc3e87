# CTest reads this. muster_add_suites(PROGRAM LABEL) adds a test for each GoogleTest suite of
# PROGRAM, since only tests in one process can share a control plane.

# Each test of these needs a control plane to itself, or none, so they can run side by side.
set(MUSTER_UNSHARED_SUITES "^(AdminSnapshot|Commands|Migration)$")

function(muster_add_filter name program label filter)
  add_test(${name} ${program} --gtest_filter=${filter})
  # The cost starts these before the short tests, and those on real nodes, which wait longest, first.
  set(cost 100)
  if(label STREQUAL "nodes")
    set(cost 200)
  endif()
  # A suite is skipped only if all its tests are.
  set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 900 COST ${cost}
    SKIP_REGULAR_EXPRESSION "\\[  PASSED  \\] 0 tests\\.\n(\\[  SKIPPED \\][^\n]*\n)+$")
endfunction()

function(muster_add_suites program label)
  execute_process(COMMAND ${program} --gtest_list_tests
    OUTPUT_VARIABLE listing RESULT_VARIABLE failure)
  if(failure)
    # This fails if it is run, and leaves other folders' tests alone while the program is not built.
    muster_add_filter(${label} ${program} ${label} *)
    return()
  endif()
  string(REGEX REPLACE " *#[^\n]*" "" listing "${listing}")
  string(REPLACE "\n" ";" lines "${listing}")
  foreach(line IN LISTS lines)
    if(line MATCHES "^([^ ]+)\\.$")
      set(suite ${CMAKE_MATCH_1})
      if(NOT suite MATCHES ${MUSTER_UNSHARED_SUITES})
        muster_add_filter(${suite} ${program} ${label} ${suite}.*)
      endif()
    elseif(line MATCHES "^  " AND suite MATCHES ${MUSTER_UNSHARED_SUITES})
      string(STRIP ${line} test)
      muster_add_filter(${suite}.${test} ${program} ${label} ${suite}.${test})
    endif()
  endforeach()
endfunction()
