#include "importers/import.h"

#include <fmt/format.h>

#include "cli/commands.h"
#include "views/words.h"

namespace muster::cli {

void import_settings(const ImportOptions& options) {
  const importers::Result result =
      importers::import_file(options.file, importers::parse_amounts(options.total));
  for (const std::string& note : result.left_out)
    fmt::print(stderr, "not carried over: {}\n", views::printable(note));
  fmt::print("{}", result.yaml);
}

}  // namespace muster::cli
