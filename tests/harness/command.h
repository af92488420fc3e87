#pragma once

#include <ostream>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "tools/sandbox/process.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::test {

struct Result {
  int exit_code = 0;
  std::string output;  // standard output and standard error together
};

inline void PrintTo(const Result& result, std::ostream* out) {
  *out << "the exit code " << result.exit_code << ", after:\n" << result.output;
}

inline testing::Matcher<const Result&> has_succeeded() {
  return testing::Field("exit_code", &Result::exit_code, 0);
}

inline Result run_program(std::vector<std::string> command) {
  const sandbox::TemporaryFolder folder;
  sandbox::Process process(std::move(command), folder.path() / "output");
  const int exit_code = process.wait();
  return {exit_code, process.log()};
}

inline Result run_muster(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), MUSTER_BINARY);
  return run_program(std::move(arguments));
}

}  // namespace muster::test
