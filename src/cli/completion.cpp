#include "cli/completion.h"

#include <map>

#include <fmt/format.h>

#include "cli/views.h"
#include "formats/text.h"
#include "model/spelling.h"

namespace muster::cli {
namespace {

// The completion script for each shell. Each falls back on file names.
const std::map<std::string, std::string> kScripts = {
    {"bash",
     R"sh(_muster() { mapfile -t COMPREPLY < <(muster __complete "${COMP_WORDS[@]:1:COMP_CWORD}"); }
complete -o default -F _muster muster
)sh"},
    {"zsh",
     R"sh(_muster() { compadd -- ${(f)"$(muster __complete "${(@)words[2,CURRENT]}")"} || _files }
compdef _muster muster
)sh"},
    {"fish",
     R"sh(complete -c muster -a '(muster __complete (commandline -opc)[2..] (commandline -ct | string collect -a))'
)sh"}};

std::vector<std::string> commands_of(const CLI::App& app) {
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  return names;
}

std::vector<std::string> flags_of(const CLI::App& command) {
  std::vector<std::string> names;
  for (const CLI::Option* option : command.get_options()) {
    for (const std::string& name : option->get_lnames()) names.push_back("--" + name);
  }
  return names;
}

// Returns nothing on any error, so that a cluster that does not answer cannot spoil the line being
// typed.
std::vector<std::string> workloads_for(const std::vector<std::string>& words) try {
  ViewOptions options;
  for (size_t at = 1; at + 2 < words.size(); ++at) {
    if (words[at] == "-n" || words[at] == "--namespace") options.ns = words[at + 1];
    if (words[at] == "--context") options.address.cluster.context = words[at + 1];
    if (words[at] == "--kubeconfig") options.address.cluster.kubeconfig = words[at + 1];
  }
  return workload_names(options);
} catch (const std::runtime_error&) {
  return {};
}

std::vector<std::string> candidates_for(const CLI::App& app,
                                        const std::vector<std::string>& words) {
  if (words.size() == 1) return commands_of(app);
  const std::string& name = words[0];
  if (std::ranges::count(commands_of(app), name) == 0) return {};
  const CLI::App& command = *app.get_subcommand(name);
  if (words.back().starts_with('-')) return flags_of(command);
  const std::string& before = words[words.size() - 2];
  const CLI::Option* flag = before.starts_with('-') ? command.get_option_no_throw(before) : nullptr;
  if (flag && flag->get_items_expected_max() > 0) return {};
  if (name == "get") return list_names();
  const bool takes_workload =
      name == "explain" || name == "hold" || name == "release" || name == "requeue";
  return takes_workload ? workloads_for(words) : std::vector<std::string>();
}

}  // namespace

void add_completion(CLI::App& app) {
  CLI::App* command = app.add_subcommand("completion", "Print the script that completes commands");
  command
      ->add_option_function<std::string>(
          "shell", [](const std::string& shell) { fmt::print("{}", kScripts.at(shell)); })
      ->check(CLI::IsMember({"bash", "zsh", "fish"}))
      ->required();
  add_examples(*command, "source <(muster completion bash)\nmuster completion fish | source");
}

std::string completions(const CLI::App& app, const std::vector<std::string>& words) {
  std::string lines;
  if (words.empty()) return lines;
  for (const std::string& candidate : candidates_for(app, words)) {
    if (candidate.starts_with(words.back())) lines += formats::printable(candidate) + '\n';
  }
  return lines;
}

std::string describe_typo(const CLI::App& app) {
  const CLI::App& command = app.get_subcommands().empty() ? app : *app.get_subcommands()[0];
  for (const std::string& word : app.remaining(true)) {
    if (word.starts_with('-') && word != "--") {
      const std::string flag = word.substr(0, word.find('='));
      return fmt::format("there is no flag {}{}", flag, did_you_mean(flag, flags_of(command)));
    }
    if (&command == &app)
      return fmt::format("there is no command {}{}", word, did_you_mean(word, commands_of(app)));
  }
  return {};
}

}  // namespace muster::cli
