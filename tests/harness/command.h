#pragma once

#include <string>
#include <vector>

#include "sandbox/process.h"
#include "sandbox/temporary_folder.h"

namespace muster::test {

struct Result {
  int exit_code = 0;
  std::string output;  // standard output and standard error together
};

inline std::string example_path(const std::string& name) {
  return MUSTER_SOURCE "/examples/" + name;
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
