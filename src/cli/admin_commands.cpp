#include <algorithm>
#include <memory>
#include <thread>

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/stop_signals.h"
#include "dialects/muster/configuration.h"
#include "formats/text.h"
#include "tools/admin/doctor.h"
#include "tools/admin/holds.h"
#include "tools/admin/nodes.h"
#include "tools/admin/pauses.h"
#include "tools/admin/private_file.h"
#include "tools/admin/snapshot.h"
#include "tools/admin/stops.h"

namespace muster::cli {
namespace {

struct AdminOptions {
  http::KubeconfigOptions cluster = {};
  std::string ns = {};
  Settings settings = {};
  std::vector<std::string> names = {};
  std::string selector = {};
  Duration timeout = std::chrono::seconds(30);
  bool drains = false;
  std::string output = "-";
  admin::DoctorOptions doctor = {};
};

using AdminAction =
    std::function<std::string(const admin::FoundObject&, const admin::WaitOptions&)>;
using AdminVerb = std::string (admin::Holds::*)(const admin::FoundObject&,
                                                const admin::WaitOptions&);

// Applies an action to several objects. As with kubectl, one that fails does not stop the others.
class AdminBatch {
 public:
  void add(const admin::FoundObject& target) {
    if (std::ranges::count(targets_, &target) == 0) targets_.push_back(&target);
  }

  void add_named(const std::vector<std::string>& names, auto& finder) {
    for (const std::string& name : names) {
      try {
        add(finder.find(name));
      } catch (const http::ApiError&) {
        throw;
      } catch (const std::runtime_error& error) {
        fail(error.what());
      }
    }
  }

  void run(Duration timeout, const AdminAction& act) {
    // Signals are held back, so that the command is not killed between a write and its undoing.
    const StopSignals signals;
    bool is_stopped = false;
    const admin::WaitOptions wait{
        timeout, [&](Duration pause) { return is_stopped = is_stopped || signals.wait(pause); }};
    for (const admin::FoundObject* target : targets_) {
      try {
        if (wait.is_interrupted({})) throw std::runtime_error("interrupted before its turn");
        fmt::print("{}\n", formats::printable(target->label + ' ' + act(*target, wait)));
        std::fflush(stdout);
      } catch (const std::runtime_error& error) {
        fail(fmt::format("{}: {}", target->label, error.what()));
      }
    }
    if (!last_failure_.empty()) throw std::runtime_error(last_failure_);
  }

 private:
  // Prints the previous failure. The last one is kept, to become the command's own error.
  void fail(std::string message) {
    if (!last_failure_.empty()) fmt::print(stderr, "error: {}\n", last_failure_);
    last_failure_ = formats::printable(std::move(message));
  }

  std::vector<const admin::FoundObject*> targets_;
  std::string last_failure_;
};

// Connects to the cluster, and fills in the kubeconfig's namespace if none was given.
http::Client connect_as_admin(AdminOptions& options) {
  http::ApiServer server = http::find_api_server(options.cluster);
  if (options.ns.empty()) options.ns = server.default_namespace;
  return http::Client(std::move(server));
}

void administer_work(AdminOptions& options, AdminVerb verb) {
  if (options.names.empty() && options.selector.empty()) throw CLI::RequiredError("A name or -l");
  http::Client client = connect_as_admin(options);
  const dialects::Catalog catalog(options.settings);
  admin::Holds holds(client, catalog, options.ns);
  AdminBatch batch;
  batch.add_named(options.names, holds);
  if (!options.selector.empty()) {
    const std::vector<const admin::FoundObject*> selected = holds.select(options.selector);
    if (selected.empty()) {
      throw std::runtime_error(formats::printable(
          fmt::format("found no work with {} in the namespace {}", options.selector, options.ns)));
    }
    for (const admin::FoundObject* work : selected) batch.add(*work);
  }
  batch.run(options.timeout, std::bind_front(verb, &holds));
}

void set_pauses(http::Client& client, const AdminOptions& options,
                const std::vector<std::string>& names, bool pauses) {
  if (names.empty()) return;
  const std::string& given = options.doctor.lease_namespace;
  const std::string ns = given.empty() ? admin::find_own_namespace(client) : given;
  const admin::WaitOptions wait{options.timeout, [](Duration pause) {
                                  std::this_thread::sleep_for(pause);
                                  return false;
                                }};
  for (const std::string& name : names)
    fmt::print("{} {}\n", name, admin::set_pause(client, ns, name, pauses, wait));
}

std::vector<std::string> pausable_names() {
  std::vector<std::string> names;
  names.reserve(kPausable.size());
  for (const auto& [name, is_paused] : kPausable) names.emplace_back(name);
  return names;
}

// Removes from `names` and returns those that name a part of the brake. A queue of the same name
// wins, unless the name begins with "brake/".
std::vector<std::string> take_brake_names(std::vector<std::string>& names,
                                          admin::ObjectFinder& queues) {
  std::vector<std::string> known = pausable_names();
  known.emplace_back(admin::kSetAside);
  const auto is_queue = [&](const std::string& name) {
    try {
      queues.find(name);
      return true;
    } catch (const http::ApiError&) {
      throw;
    } catch (const std::runtime_error&) {
      return false;
    }
  };
  std::vector<std::string> taken;
  std::erase_if(names, [&](const std::string& typed) {
    const std::string lower = absl::AsciiStrToLower(typed);
    const std::string word(absl::StripPrefix(lower, "brake/"));
    if (std::ranges::count(known, word) == 0 || (word == lower && is_queue(typed))) return false;
    taken.push_back(word);
    return true;
  });
  return taken;
}

// Removes from `names` and returns those that name a node, without their "node/".
std::vector<std::string> take_node_names(std::vector<std::string>& names) {
  std::vector<std::string> taken;
  std::erase_if(names, [&](const std::string& typed) {
    const std::string kind = absl::AsciiStrToLower(typed.substr(0, typed.find('/') + 1));
    if (kind != "node/" && kind != "nodes/" && kind != "no/") return false;
    taken.push_back(typed.substr(kind.size()));
    return true;
  });
  return taken;
}

void administer_queues(AdminOptions& options, dialects::StopPolicy stop) {
  http::Client client = connect_as_admin(options);
  const dialects::Catalog catalog;
  admin::ObjectFinder queues = admin::queue_finder(client, catalog, options.ns);
  admin::ObjectFinder nodes = admin::node_finder(client, catalog);
  AdminBatch batch;
  if (stop == dialects::StopPolicy::None) {
    set_pauses(client, options, take_brake_names(options.names, queues), false);
    batch.add_named(take_node_names(options.names), nodes);
  }
  batch.add_named(options.names, queues);
  batch.run(options.timeout, [&](const admin::FoundObject& target, const admin::WaitOptions& wait) {
    return std::holds_alternative<dialects::NodeObject>(target.object)
               ? admin::return_to_service(client, target)
               : admin::set_stop(client, target, stop, wait);
  });
}

void save_snapshot(AdminOptions& options) {
  http::Client client = connect_as_admin(options);
  const admin::Snapshot snapshot = admin::take_snapshot(client, options.settings);
  for (const std::string& kind : snapshot.forbidden)
    fmt::print(stderr, "warning: left out {}, which you may not list\n", formats::printable(kind));
  if (options.output == "-") return fmt::print("{}", snapshot.json);
  // Signals are held back, because one would leave the temporary file behind.
  const StopSignals signals;
  admin::write_privately(options.output, snapshot.json);
  fmt::print("saved {} to {}\n", formats::counted(snapshot.objects, "object"),
             formats::printable(options.output));
}

void run_doctor(AdminOptions& options) {
  http::Client client = connect_as_admin(options);
  options.doctor.dry_run_namespace = options.ns;
  const std::vector<admin::Check> checks = admin::run_checks(client, options.doctor);
  fmt::print("{}", admin::to_text(checks));
  std::fflush(stdout);
  const int64_t failed = std::ranges::count_if(checks, [](const admin::Check& check) {
    return check.finding.status == admin::CheckStatus::Failed;
  });
  if (failed > 0) throw std::runtime_error(formats::counted(failed, "check") + " failed");
}

struct AdminCommand {
  CLI::App& command;
  AdminOptions& options;  // they live as long as the command
};

AdminCommand add_admin_command(CLI::App& app, const std::string& name, const std::string& help,
                               std::string_view examples,
                               const std::function<void(AdminOptions&)>& run) {
  const auto options = std::make_shared<AdminOptions>();
  CLI::App& command = *app.add_subcommand(name, help);
  add_cluster_flags(command, options->cluster);
  add_examples(command, examples);
  command.callback([options, run] { run(*options); });
  return {command, *options};
}

void add_described_kinds_flag(CLI::App& command, Settings& settings) {
  command
      .add_option_function<std::string>(
          "--config",
          [&](const std::string& file) { dialects::read_configuration(file, settings); },
          "Muster's configuration file, for the kinds that it describes")
      ->type_name("FILE");
}

void add_timeout_flag(CLI::App& command, Duration& timeout) {
  add_duration(command, "--timeout", timeout, "How long to wait for Muster")
      ->default_str(format_duration(timeout));
}

void add_work_verb(CLI::App& app, const std::string& name, const std::string& help,
                   AdminVerb verb) {
  const auto [command, options] = add_admin_command(
      app, name, help,
      fmt::format("muster {0} train\nmuster {0} -n research job/train rayjob/tune\n"
                  "muster {0} -l sweep=7",
                  name),
      [verb](AdminOptions& given) { administer_work(given, verb); });
  CLI::Option* names = command.add_option("names", options.names, "The work, by its own name");
  names->type_name("[KIND/]NAME");
  command.add_option("-l,--selector", options.selector, "All work with these labels")
      ->excludes(names);
  add_namespace_flag(command, options.ns);
  add_timeout_flag(command, options.timeout);
  add_described_kinds_flag(command, options.settings);
}

void add_queue_names(CLI::App& command, AdminOptions& options) {
  command.add_option("names", options.names, "ClusterQueues, LocalQueues or Volcano's Queues")
      ->type_name("[KIND/]NAME")
      ->required();
  add_namespace_flag(command, options.ns);
  add_timeout_flag(command, options.timeout);
}

void add_lease_namespace_flag(CLI::App& command, AdminOptions& options) {
  command.add_option("--lease-namespace", options.doctor.lease_namespace,
                     "Where Muster keeps its Lease; by default, it is looked for");
}

void add_pause_command(CLI::App& app) {
  const AdminCommand pause = add_admin_command(
      app, "pause", "Keep Muster from evicting, admitting or scaling",
      "muster pause evictions\nmuster pause admissions scaling", [](AdminOptions& given) {
        http::Client client = connect_as_admin(given);
        set_pauses(client, given, given.names, true);
      });
  pause.command.add_option("what", pause.options.names, "Until `muster resume`")
      ->transform(CLI::IsMember(pausable_names(), CLI::ignore_case))
      ->required();
  add_lease_namespace_flag(pause.command, pause.options);
  add_timeout_flag(pause.command, pause.options.timeout);
}

void add_queue_verbs(CLI::App& app) {
  using dialects::StopPolicy;
  const AdminCommand stop = add_admin_command(
      app, "stop", "Let a queue start no more work",
      "muster stop clusterqueue/research\nmuster stop --drain -n vision localqueue/team",
      [](AdminOptions& given) {
        administer_queues(given, given.drains ? StopPolicy::HoldAndDrain : StopPolicy::Hold);
      });
  add_queue_names(stop.command, stop.options);
  stop.command.add_flag("--drain", stop.options.drains, "Evict its running work too");
  const AdminCommand resume = add_admin_command(
      app, "resume", "Undo the stop of a queue, a pause, or the setting aside of a node",
      "muster resume clusterqueue/research\nmuster resume -n vision team\n"
      "muster resume evictions\nmuster resume node/gpu-17",
      [](AdminOptions& given) { administer_queues(given, StopPolicy::None); });
  add_queue_names(resume.command, resume.options);
  add_lease_namespace_flag(resume.command, resume.options);
}

void add_snapshot_command(CLI::App& app) {
  const auto [command, options] = add_admin_command(
      app, "snapshot", "Save what scheduling reads, without secrets, for `muster simulate`",
      "muster snapshot -o now.json\nmuster simulate -f now.json -f new-rack.yaml\n"
      "muster snapshot | muster simulate -f - --until=0s",
      save_snapshot);
  command.add_option("-o,--output", options.output, "By default, standard output")
      ->type_name("FILE");
  add_described_kinds_flag(command, options.settings);
}

void add_doctor_command(CLI::App& app) {
  const AdminCommand doctor = add_admin_command(
      app, "doctor", "Check that Muster is set up well, and say how to fix what is not",
      "muster doctor\nmuster doctor --account muster-system/muster", run_doctor);
  admin::DoctorOptions& options = doctor.options.doctor;
  const auto read_account = [&options](const std::string& text) {
    const std::vector<std::string> parts = absl::StrSplit(text, '/');
    if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
      throw CLI::ValidationError("--account", "expected NAMESPACE/NAME");
    options.account = {parts[0], parts[1]};
  };
  doctor.command
      .add_option_function<std::string>("--account", read_account,
                                        "Muster's service account; by default, its leader's")
      ->type_name("NAMESPACE/NAME");
  add_lease_namespace_flag(doctor.command, doctor.options);
  add_namespace_flag(doctor.command, doctor.options.ns);
}

}  // namespace

void add_admin_commands(CLI::App& app) {
  add_work_verb(app, "hold", "Keep work from starting, and evict it if it runs",
                &admin::Holds::hold);
  add_work_verb(app, "release", "Let held work wait for its turn again", &admin::Holds::release);
  add_work_verb(app, "requeue", "Evict running work, and queue it again", &admin::Holds::requeue);
  add_queue_verbs(app);
  add_pause_command(app);
  add_snapshot_command(app);
  add_doctor_command(app);
}

}  // namespace muster::cli
