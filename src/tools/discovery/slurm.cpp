#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <re2/re2.h>

#include "formats/value.h"
#include "model/node.h"
#include "tools/discovery/discovered_topology.h"

namespace muster::discovery {
namespace {

using formats::InputError;

constexpr size_t kMaxNames = 1'000'000;
constexpr size_t kLongestName = 253;

// Expands a Slurm hostlist pattern such as "gpu[01-03,7]-ib[0-1]", one bracket at a time.
void expand_name(const std::string& pattern, std::vector<std::string>& names) {
  const size_t open = pattern.find('[');
  const size_t close = pattern.find(']');
  if (names.size() >= kMaxNames) throw InputError(fmt::format("it has over {} names", kMaxNames));
  if (open == close) {
    static const RE2 form("[!-~]+");
    if (pattern.size() > kLongestName || !RE2::FullMatch(pattern, form))
      throw InputError("a name is too long, or is not plain text");
    return names.push_back(pattern);
  }
  if (open > close || close == std::string::npos || std::ranges::count(pattern, '[') > 8)
    throw InputError("its brackets make no sense");
  for (const absl::string_view range :
       absl::StrSplit(pattern.substr(open + 1, close - open - 1), ',')) {
    static const RE2 form(R"((\d{1,9})(?:-(\d{1,9}))?)");
    std::string first;
    std::string last;
    if (!RE2::FullMatch(std::string(range), form, &first, &last) ||
        (!last.empty() && std::stoi(last) < std::stoi(first)))
      throw InputError("a range is not one such as 1-16");
    for (int number = std::stoi(first), end = std::stoi(last.empty() ? first : last); number <= end;
         ++number)
      expand_name(fmt::format("{}{:0{}}{}", pattern.substr(0, open), number, first.size(),
                              pattern.substr(close + 1)),
                  names);
  }
}

// Expands a comma-separated hostlist into `names`, whose earlier entries count toward the limit.
void expand_list(const std::string& list, std::vector<std::string>& names) {
  std::string pattern;
  bool is_bracketed = false;
  for (const char c : list + ',') {
    if (c == '[' || c == ']') is_bracketed = c == '[';
    if (c != ',' || is_bracketed) {
      pattern += c;
    } else if (!pattern.empty()) {
      expand_name(std::exchange(pattern, {}), names);
    }
  }
  if (is_bracketed) throw InputError("its brackets make no sense");
}

// The links of a topology.conf. A node or switch with several parents, as in a fat tree, goes under
// the first.
struct Wiring {
  std::map<std::string, std::string> switch_of_node;
  std::map<std::string, std::string> switch_above;
  std::vector<std::string> names;

  void read(const std::string& line) {
    static const RE2 spaced(R"(\s*=\s*)");
    std::string tight = line.substr(0, line.find('#'));
    RE2::GlobalReplace(&tight, spaced, "=");
    std::map<std::string, std::string> fields;
    for (const absl::string_view word :
         absl::StrSplit(tight, absl::ByAnyChar(" \t\r"), absl::SkipEmpty())) {
      const std::pair<std::string, std::string> field =
          absl::StrSplit(word, absl::MaxSplits('=', 1));
      const auto is_plain = [](char c) { return absl::ascii_isgraph(c); };
      if (field.second.empty() || !std::ranges::all_of(word, is_plain))
        throw InputError("expected words such as Nodes=gpu[1-4], in plain ASCII");
      fields[absl::AsciiStrToLower(field.first)] = absl::StrReplaceAll(field.second, {{"\"", ""}});
    }
    if (fields.empty() || fields.contains("blocksizes")) return;
    const std::string name = fields["switchname"] + fields["blockname"];
    if (name.empty()) throw InputError("expected SwitchName= or BlockName=");
    // The name's length is limited, because each node below it gets a copy.
    if (name.size() > kLongestName) throw InputError("the name of a switch or block is too long");
    attach(fields["nodes"], name, switch_of_node);
    attach(fields["switches"], name, switch_above);
  }

  void attach(const std::string& list, const std::string& above,
              std::map<std::string, std::string>& parents) {
    const size_t first = names.size();
    expand_list(list, names);
    for (size_t index = first; index < names.size(); ++index)
      parents.try_emplace(std::move(names[index]), above);
  }
};

}  // namespace

DiscoveredTopology discover_from_slurm(const std::string& text, const std::string& file) {
  Wiring wiring;
  std::string pending;
  int number = 0;
  const std::string lines =
      absl::StrReplaceAll(absl::StripPrefix(text, "\xEF\xBB\xBF"), {{"\r\n", "\n"}, {"\r", "\n"}});
  for (const absl::string_view line : absl::StrSplit(lines, '\n')) {
    ++number;
    pending += std::string(absl::StripTrailingAsciiWhitespace(line));
    if (pending.ends_with('\\')) {
      pending.pop_back();
      continue;
    }
    try {
      wiring.read(std::exchange(pending, {}));
    } catch (const InputError& error) {
      throw InputError(fmt::format("{}:{}: {}", file, number, error.what()));
    }
  }
  if (wiring.switch_of_node.empty()) throw InputError(file + " names no nodes");
  std::map<std::string, std::vector<std::string>> paths;
  for (const auto& [node, nearest] : wiring.switch_of_node) {
    std::vector<std::string>& path = paths[node] = {nearest};
    while (wiring.switch_above.contains(path.front())) {
      if (path.size() == kMaxTopologyLevels)
        throw InputError(
            fmt::format("{}: the switches above {} form a cycle, or too many tiers", file, node));
      path.insert(path.begin(), wiring.switch_above.at(path.front()));
    }
  }
  return topology_from_paths(std::move(paths));
}

}  // namespace muster::discovery
