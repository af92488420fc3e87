#include "cli/command_line.h"

#ifdef MUSTER_MIMALLOC
#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include <mimalloc.h>
#endif

int main(int argc, char** argv) {
#ifdef MUSTER_MIMALLOC
  // mimalloc throws no std::bad_alloc, and under a memory limit it would abort without a message.
  mi_register_error(
      [](int error, void* /*context*/) {
        if (error != ENOMEM) return;
        std::fputs("error: out of memory\n", stderr);
        std::_Exit(EXIT_FAILURE);
      },
      nullptr);
#endif
  return muster::cli::execute(argc, argv);
}
