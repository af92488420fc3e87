#pragma once

#include <filesystem>
#include <stdexcept>
#include <string_view>

namespace muster::sandbox {

// A program of the control plane is not installed. The message says how to get it.
class MissingProgram : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Finds a program of the control plane in $KUBEBUILDER_ASSETS, else on PATH, else where ./dev
// installs it. Throws MissingProgram.
std::filesystem::path find_program(std::string_view name);

}  // namespace muster::sandbox
