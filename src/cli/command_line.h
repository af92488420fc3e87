#pragma once

namespace muster::cli {

// Returns the exit code: 0, 1 for a failure, or 2 for a command line that makes no sense.
int execute(int argc, char** argv);

}  // namespace muster::cli
