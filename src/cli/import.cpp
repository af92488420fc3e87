#include "tools/importers/import.h"

#include <memory>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "formats/text.h"

namespace muster::cli {
namespace {

struct ImportOptions {
  std::filesystem::path file = {};
  std::string total = {};
};

void import_settings(const ImportOptions& options) {
  const importers::ImportResult result =
      importers::import_file(options.file, importers::parse_amounts(options.total));
  for (const std::string& note : result.left_out)
    fmt::print(stderr, "not carried over: {}\n", formats::printable(note));
  fmt::print("{}", result.yaml);
}

}  // namespace

void add_import_command(CLI::App& app) {
  const auto options = std::make_shared<ImportOptions>();
  CLI::App* command =
      app.add_subcommand("import", "Turn YARN's queues or Volcano's settings into Muster's");
  command
      ->add_option(
          "file,-f,--filename", options->file,
          "capacity-scheduler.xml, fair-scheduler.xml, or volcano-scheduler.conf or its ConfigMap")
      ->type_name("FILE")
      ->required();
  command
      ->add_option("--total", options->total, "What percentages are of, as in cpu=960,memory=10Ti")
      ->type_name("NAME=QUANTITY,...");
  add_examples(*command, "muster import capacity-scheduler.xml --total cpu=960,memory=10Ti");
  command->callback([options] { import_settings(*options); });
}

}  // namespace muster::cli
