#include "cli/command_line.h"

int main(int argc, char** argv) { return muster::cli::execute(argc, argv); }
