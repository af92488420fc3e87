set(rules "")
get_property(layers GLOBAL PROPERTY MUSTER_LAYERS)
foreach(layer IN LISTS layers)
  get_property(visible GLOBAL PROPERTY MUSTER_VISIBLE_FROM_${layer})
  list(JOIN visible "," visible)
  string(APPEND rules "${layer}:${visible} ")
endforeach()

set(check -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
add_test(NAME layers
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${PROJECT_SOURCE_DIR}/src "-DRULES=${rules}" ${check})

add_test(NAME layers.reports_each_breach
  COMMAND ${CMAKE_COMMAND} -DSOURCES=${CMAKE_CURRENT_SOURCE_DIR}/fixture
    "-DRULES=model:model engine:engine,model" ${check})
set_tests_properties(layers.reports_each_breach PROPERTIES PASS_REGULAR_EXPRESSION
"^engine/impure.h: engine is pure, and may not include <thread>
engine/impure.h: engine is pure, and may not include <boost/json/value.hpp>
engine/impure.h: engine is pure, and may not read a clock
model/upward.h: model may not include engine/impure.h
model/upward.h: engine/impure.h has a type named Twin too
CMake Error")
set_tests_properties(layers layers.reports_each_breach PROPERTIES LABELS layers)
