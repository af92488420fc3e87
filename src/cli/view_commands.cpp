#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/flags.h"
#include "cli/views.h"

namespace muster::cli {
namespace {

// Registers the view commands. Only one command runs in a process, so they share one ViewOptions.
class ViewCommands {
 public:
  explicit ViewCommands(CLI::App& app) : app_(app) {}

  CLI::App& add(const std::string& name, const std::string& help,
                std::function<void(const ViewOptions&)> run, std::string_view examples) {
    CLI::App& command = *app_.add_subcommand(name, help);
    add_cluster_flags(command, options->address.cluster);
    command
        .add_option("--url", options->address.url,
                    "A Muster's --listen address on this machine, in place of the kubeconfig")
        ->envname("MUSTER_URL");
    add_examples(command, examples);
    return *command.callback([options = options, run = std::move(run)] { run(*options); });
  }

  void add_output(CLI::App& command, const std::vector<std::string>& forms, bool can_watch) const {
    command.add_option("-o,--output", options->output, "The form of the answer")
        ->transform(CLI::IsMember(forms, CLI::ignore_case));
    if (can_watch) command.add_flag("-w,--watch", options->watches, "Keep following it");
  }

  void add_selector(CLI::App& command) const {
    command.add_option("-l,--selector", options->selector,
                       "By labels, as in team=vision,tier!=low");
  }

  std::shared_ptr<ViewOptions> options = std::make_shared<ViewOptions>();

 private:
  CLI::App& app_;
};

}  // namespace

void add_view_commands(CLI::App& app) {
  ViewCommands commands(app);
  ViewOptions& options = *commands.options;

  CLI::App& lists = commands.add("get", "List workloads, queues, nodes and more", get,
                                 "muster get workloads -A\n"
                                 "muster get workloads -l team=vision -o wide --watch\n"
                                 "muster get queues");
  lists.add_option("list", options.subject, fmt::format("{}", fmt::join(list_names(), ", ")))
      ->required();
  add_namespace_flag(lists, options.ns);
  lists.add_flag("-A,--all-namespaces", options.all_namespaces, "All that you may see");
  commands.add_selector(lists);
  commands.add_output(lists, {"wide", "json", "yaml"}, true);

  CLI::App& why =
      commands.add("explain", "Say why a workload waits, and what would start it", explain,
                   "muster explain train\nmuster explain jobset/train -n vision -o json\n"
                   "muster explain train --log decisions.log");
  why.add_option("workload", options.subject, "NAME or KIND/NAME")->required();
  add_namespace_flag(why, options.ns);
  commands.add_output(why, {"json", "yaml"}, true);
  why.add_option("--log", options.logs, "Tell its story from these decision logs, or from -")
      ->type_name("FILE")
      ->excludes("--watch");

  CLI::App& what_if = commands.add(
      "plan",
      "Say where and when a job would run (exits with 3 if later, and 4 if never), or whom a "
      "changed queue would evict",
      [](const ViewOptions& chosen) {
        if (const int code = plan(chosen); code != 0) throw CLI::RuntimeError(code);
      },
      "muster plan -f job.yaml\nmuster plan -f job.yaml && kubectl apply -f job.yaml\n"
      "muster plan -f queue.yaml --config muster.yaml");
  what_if.add_option("-f,--filename", options.files, "Manifests in a file, a folder or -")
      ->type_name("PATH")
      ->required();
  what_if.add_option("--config", options.config, "Muster's configuration file, for a queue's plan")
      ->type_name("FILE");
  add_namespace_flag(what_if, options.ns);
  commands.add_output(what_if, {"json", "yaml"}, false);

  CLI::App& map =
      commands.add("topology", "Draw the blocks and racks, and their free GPUs", show_topology,
                   "muster topology\nmuster topology -l pool=h100 --watch");
  commands.add_selector(map);
  commands.add_output(map, {"json", "yaml"}, true);

  commands
      .add("dashboard", "Serve the dashboard on this machine, as the kubeconfig's user",
           serve_dashboard,
           "muster dashboard\nmuster dashboard --context prod --listen 127.0.0.1:9000")
      .add_option("--listen", options.listen, "On loopback")
      ->type_name("HOST:PORT")
      ->capture_default_str();
}

}  // namespace muster::cli
