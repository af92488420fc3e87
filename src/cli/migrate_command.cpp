#include <algorithm>
#include <memory>

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "dialects/configuration.h"
#include "migration/plan.h"
#include "views/words.h"

namespace muster::cli {
namespace {

struct MigrateOptions {
  net::KubeconfigOptions cluster = {};
  migration::Peer peer = {};
  migration::Way way = migration::Way::In;
  migration::Setup setup = {};
  std::string save = {};
  bool applies = false;
  bool accepts_losses = false;
};

void apply_migration(net::Client& client, const migration::Plan& plan, migration::Way way,
                     migration::Save& save) {
  if (!plan.changes.empty()) {
    save.add(way, plan.changes);
    fmt::print("saved what changes to {}\n", views::printable(save.file()));
    std::fflush(stdout);
  }
  for (size_t done = 0; const migration::Change& change : plan.changes) {
    try {
      migration::carry_out(client, change);
      ++done;
    } catch (const std::runtime_error& error) {
      throw std::runtime_error(fmt::format("{}\nmade {} of {}; the same command goes on from here",
                                           error.what(), done,
                                           views::counted(std::ssize(plan.changes), "change")));
    }
  }
  fmt::print("made {}\n", views::counted(std::ssize(plan.changes), "change"));
  if (way == migration::Way::In) return;
  if (const std::string name = save.retire(); !name.empty())
    fmt::print("the save is now {}\n", views::printable(name));
}

void run_migration(const MigrateOptions& options) {
  const migration::Peer& peer = options.peer;
  if (peer.word.empty()) throw CLI::RequiredError("--from or --to");
  net::Client client(net::find_api_server(options.cluster));
  migration::Save save(
      options.save.empty() ? fmt::format("muster-migration-{}.json", peer.word) : options.save,
      peer, migration::cluster_identity(client));
  const migration::Plan plan = options.way == migration::Way::In
                                   ? migration::plan_move_in(client, peer, options.setup)
                                   : migration::plan_hand_back(client, peer, options.setup, save);
  fmt::print("{}", migration::to_text(plan));
  std::fflush(stdout);
  if (!plan.obstacles.empty())
    throw std::runtime_error("nothing was changed; first clear what is in the way");
  if (!plan.losses.empty() && !options.accepts_losses)
    throw std::runtime_error(
        "nothing was changed; mend what would be lost, or give --accept-losses");
  if (options.applies) return apply_migration(client, plan, options.way, save);
  fmt::print("this is a preview; --apply makes {}\n",
             views::counted(std::ssize(plan.changes), "change"));
}

CLI::Option* add_peer_flag(CLI::App& command, MigrateOptions& options, const std::string& name,
                           migration::Way way, const std::string& help) {
  std::vector<std::string> words;
  words.reserve(migration::kPeers.size());
  for (const migration::Peer& peer : migration::kPeers) words.emplace_back(peer.word);
  const auto read = [&options, way](const std::string& word) {
    options.peer = *std::ranges::find(migration::kPeers, word, &migration::Peer::word);
    options.way = way;
  };
  return command.add_option_function<std::string>(name, read, help)
      ->transform(CLI::IsMember(words, CLI::ignore_case));
}

}  // namespace

void add_migrate_command(CLI::App& app) {
  const auto options = std::make_shared<MigrateOptions>();
  CLI::App& command = *app.add_subcommand(
      "migrate", "Take a cluster over from Kueue, Volcano or YuniKorn, or hand it back");
  CLI::Option* from =
      add_peer_flag(command, *options, "--from", migration::Way::In, "Take over from this");
  add_peer_flag(command, *options, "--to", migration::Way::Back, "Hand back to this")
      ->excludes(from);
  command.add_flag("--apply", options->applies, "Make the changes, and not only show them");
  command.add_flag("--accept-losses", options->accepts_losses,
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
