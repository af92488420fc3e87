#include "cli/command_line.h"

#include <cstdio>
#include <exception>

#include <CLI/CLI.hpp>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/flags.h"
#include "cli/run.h"
#include "formats/text.h"
#include "service/log.h"

namespace muster::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kUsage = 2;

}  // namespace

int execute(int argc, char** argv) {
  CLI::App app("Muster schedules AI and batch work on Kubernetes.", "muster");
  app.set_version_flag("--version", MUSTER_VERSION);
  app.require_subcommand(0, 1);
  add_view_commands(app);
  add_usage_command(app);
  add_admin_commands(app);
  add_migrate_command(app);
  RunOptions run_options;
  const CLI::App* service = add_run_command(app, run_options);
  add_install_command(app);
  add_discover_command(app);
  add_import_command(app);
  add_simulate_command(app);
  add_sandbox_command(app);
  add_completion(app);
  add_examples(app, "muster sandbox --example\nmuster get workloads\nmuster explain train");
  if (argc > 1 && std::string_view(argv[1]) == "__complete")
    return std::fputs(completions(app, {argv + 2, argv + argc}).c_str(), stdout) < 0 ? kFailure : 0;
  try {
    app.parse(argc, argv);
    if (app.get_subcommands().empty()) fmt::print("{}", app.help());
    if (std::fflush(stdout) != 0) throw fmt::system_error(errno, "cannot write the output");
    return 0;
  } catch (const CLI::RuntimeError& outcome) {
    return outcome.get_exit_code();
  } catch (const CLI::ParseError& error) {
    if (const std::string slip = describe_typo(app); !slip.empty() && error.get_exit_code() != 0) {
      fmt::print(stderr, "error: {}\n", formats::printable(slip));
      return kUsage;
    }
    return app.exit(error) == 0 ? 0 : kUsage;
  } catch (const std::exception& error) {
    if (service->parsed() && !run_options.only_validates) {
      service::log::error(error.what());
    } else {
      std::vector<std::string> lines = absl::StrSplit(error.what(), '\n');
      std::ranges::transform(lines, lines.begin(), formats::printable);
      fmt::print(stderr, "error: {}\n", fmt::join(lines, "\n"));
    }
    return kFailure;
  }
}

}  // namespace muster::cli
