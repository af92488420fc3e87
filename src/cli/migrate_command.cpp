#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "dialects/muster/configuration.h"
#include "formats/text.h"
#include "tools/migration/migration_plan.h"

namespace muster::cli {
namespace {

struct MigrateOptions {
  http::KubeconfigOptions cluster = {};
  migration::OtherScheduler other = {};
  migration::Direction direction = migration::Direction::Migrate;
  migration::Setup setup = {};
  std::string save = {};
  bool applies = false;
  bool accepts_unsupported = false;
};

void apply_migration(http::Client& client, const migration::MigrationPlan& plan,
                     migration::Direction direction, migration::Backup& backup) {
  if (!plan.changes.empty()) {
    backup.add(direction, plan.changes);
    fmt::print("saved what changes to {}\n", formats::printable(backup.file()));
    std::fflush(stdout);
  }
  for (size_t done = 0; const migration::Change& change : plan.changes) {
    try {
      migration::execute(client, change);
      ++done;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}\nmade {} of {}; the same command goes on from here",
                                           error.what(), done,
                                           formats::counted(std::ssize(plan.changes), "change")));
    }
  }
  fmt::print("made {}\n", formats::counted(std::ssize(plan.changes), "change"));
  if (direction == migration::Direction::Migrate) return;
  if (const std::string name = backup.retire(); !name.empty())
    fmt::print("the save is now {}\n", formats::printable(name));
}

void run_migration(const MigrateOptions& options) {
  const migration::OtherScheduler& other = options.other;
  if (other.id.empty()) throw CLI::RequiredError("--from or --to");
  http::Client client(http::find_api_server(options.cluster));
  migration::Backup backup(
      options.save.empty() ? fmt::format("muster-migration-{}.json", other.id) : options.save,
      other, migration::cluster_identity(client));
  const migration::MigrationPlan plan =
      options.direction == migration::Direction::Migrate
          ? migration::plan_migration(client, other, options.setup)
          : migration::plan_rollback(client, other, options.setup, backup);
  fmt::print("{}", migration::to_text(plan));
  std::fflush(stdout);
  if (!plan.obstacles.empty())
    throw std::runtime_error("nothing was changed; first clear what is in the way");
  if (!plan.unsupported.empty() && !options.accepts_unsupported)
    throw std::runtime_error(
        "nothing was changed; mend what would be lost, or give --accept-losses");
  if (options.applies) return apply_migration(client, plan, options.direction, backup);
  fmt::print("this is a preview; --apply makes {}\n",
             formats::counted(std::ssize(plan.changes), "change"));
}

CLI::Option* add_other_scheduler_flag(CLI::App& command, MigrateOptions& options,
                                      const std::string& name, migration::Direction direction,
                                      const std::string& help) {
  std::vector<std::string> words;
  words.reserve(migration::kOtherSchedulers.size());
  for (const migration::OtherScheduler& other : migration::kOtherSchedulers)
    words.emplace_back(other.id);
  const auto read = [&options, direction](const std::string& word) {
    options.other =
        *std::ranges::find(migration::kOtherSchedulers, word, &migration::OtherScheduler::id);
    options.direction = direction;
  };
  return command.add_option_function<std::string>(name, read, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case));
}

}  // namespace

void add_migrate_command(CLI::App& app) {
  const auto options = std::make_shared<MigrateOptions>();
  CLI::App& command = *app.add_subcommand(
      "migrate", "Take a cluster over from Kueue, Volcano or YuniKorn, or hand it back");
  CLI::Option* from = add_other_scheduler_flag(
      command, *options, "--from", migration::Direction::Migrate, "Take over from this");
  add_other_scheduler_flag(command, *options, "--to", migration::Direction::RollBack,
                           "Hand back to this")
      ->excludes(from);
  command.add_flag("--apply", options->applies, "Make the changes, and not only show them");
  command.add_flag("--accept-losses", options->accepts_unsupported,
                   "Go on without the settings that would be lost");
  command
      .add_option("--save", options->save,
                  "Where the old state is kept; by default, muster-migration-PEER.json")
      ->type_name("FILE");
  const auto read_setup = [&setup = options->setup](const std::string& file) {
    setup.ignored_fields = dialects::read_configuration(file, setup.settings);
    setup.file = file;
  };
  command
      .add_option_function<std::string>("--config", read_setup,
                                        "The file that Muster runs with: its own, or Kueue's")
      ->type_name("FILE");
  add_cluster_flags(command, options->cluster);
  add_examples(command,
               "muster migrate --from kueue --config kueue.yaml\n"
               "muster migrate --from volcano --apply\n"
               "muster migrate --to volcano --apply");
  command.callback([options] { run_migration(*options); });
}

}  // namespace muster::cli
