#include "cel/sample.h"

// NOLINTNEXTLINE(readability-identifier-naming): as libFuzzer names it.
extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  muster::test::outcome_of(std::string(data, size));
  return 0;
}
