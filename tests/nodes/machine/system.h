#pragma once

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <fmt/format.h>

#include "harness/command.h"
#include "tools/sandbox/programs.h"

// Calls to the system that throw when they fail.
namespace muster::test {

inline int check_call(int result, const std::string& subject) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), subject);
  return result;
}

inline void write_text(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path);
  check_call((file << text).flush() ? 0 : -1, path);
}

// Also for the kernel's files, which state no size.
inline std::vector<std::string> read_lines(const std::filesystem::path& path) {
  std::ifstream file(path);
  std::vector<std::string> lines;
  for (std::string line; std::getline(file, line);) lines.push_back(line);
  return lines;
}

// The first word is a path, or a name on PATH.
inline std::string output_of(std::vector<std::string> command) {
  if (!command.at(0).starts_with('/')) command[0] = sandbox::find_program(command[0]);
  const Result result = run_program(command);
  if (result.exit_code == 0) return result.output;
  throw std::runtime_error(fmt::format("{} failed: {}", fmt::join(command, " "), result.output));
}

}  // namespace muster::test
