#pragma once

namespace muster::cli {

// Runs a command line, and returns the exit code: 0, 1 for a failure, or 2 for wrong usage.
int execute(int argc, char** argv);

}  // namespace muster::cli
