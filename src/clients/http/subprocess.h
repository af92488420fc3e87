#pragma once

#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "model/time.h"

namespace muster::http {

struct Subprocess {
  std::vector<std::string> words;                       // the program, then its arguments
  std::map<std::string, std::string> environment = {};  // added to Muster's own
  Duration timeout = std::chrono::seconds(60);
};

// Runs a program without a shell or input, and returns its standard output. Its standard error goes
// to Muster's. Throws std::system_error when it cannot start, and std::runtime_error when it fails.
std::string output_of(const Subprocess& subprocess, const std::stop_token& stop);

}  // namespace muster::http
