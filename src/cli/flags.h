#pragma once

#include <optional>
#include <string>
#include <string_view>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "clients/http/kubeconfig.h"
#include "model/time.h"

// The flags that many commands share.
namespace muster::cli {

void add_cluster_flags(CLI::App& command, http::KubeconfigOptions& cluster);
// `ns` stays empty if the flag is not given, which means the kubeconfig's namespace.
void add_namespace_flag(CLI::App& command, std::string& ns);
// Ends the command's help with examples, one command on each line.
void add_examples(CLI::App& command, std::string_view lines);

// `Target` is a Duration, or an optional one.
template <typename Target>
CLI::Option* add_duration(CLI::App& command, const std::string& name, Target& target,
                          const std::string& help, Duration least = {}) {
  const auto read = [&target, name, least](const std::string& text) {
    const std::optional<Duration> duration = parse_duration(text);
    if (!duration) {
      throw CLI::ValidationError(name,
                                 fmt::format("\"{}\" is not a time such as 90s or 1h30m", text));
    }
    if (duration < least)
      throw CLI::ValidationError(name, "the least is " + format_duration(least));
    target = *duration;
  };
  return command.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

}  // namespace muster::cli
