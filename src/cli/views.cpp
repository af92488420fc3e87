#include "cli/views.h"

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/stop_signals.h"
#include "inspect/text.h"
#include "model/spelling.h"
#include "objects/documents.h"
#include "objects/pretty.h"
#include "server/views_routes.h"
#include "views/words.h"

namespace muster::cli {
namespace {

using Render = std::function<std::string(const objects::Value&)>;

constexpr int kStartsLater = 3;
constexpr int kNeverStarts = 4;

bool is_on_terminal() { return isatty(STDOUT_FILENO) != 0; }

std::string space_for(const ViewOptions& options, const net::ApiServer& server) {
  if (options.in_all_spaces) return {};
  return options.space.empty() ? server.default_namespace : options.space;
}

std::string list_named(const std::string& typed) {
  static const std::map<std::string, std::string> kShortNames = {
      {"wl", "workloads"}, {"jobs", "workloads"}, {"q", "queues"}, {"no", "nodes"}};
  const std::string word = absl::AsciiStrToLower(typed);
  if (kShortNames.contains(word)) return kShortNames.at(word);
  for (const std::string& name : list_names()) {
    if (word == name || word + 's' == name) return name;
  }
  const std::string hint = did_you_mean(word, list_names());
  throw std::runtime_error(fmt::format(
      "there is no list of {}{}", typed,
      hint.empty() ? fmt::format("; there are {}", fmt::join(list_names(), ", ")) : hint));
}

std::string in_form(const std::string& json, const ViewOptions& options, const Render& render) {
  if (options.output == "json") return objects::indented_json(json);
  if (options.output == "yaml") return objects::as_yaml(json);
  objects::JsonParser parser;
  return render(parser.parse(json));
}

const char* separator_for(const ViewOptions& options) {
  return options.output == "yaml" ? "---\n" : "\n";
}

// A watch redraws a terminal, and elsewhere prints the view again when more than the time has
// changed.
void show(const net::ApiServer& server, const inspect::Query& query, const ViewOptions& options,
          const Render& render) {
  const bool redraws = options.watches && is_on_terminal();
  objects::JsonParser parser;
  for (std::string last;; std::this_thread::sleep_for(std::chrono::seconds(2))) {
    const std::string json = ask_views(server, query);
    const objects::Value items = parser.parse(json)["items"];
    std::string content = items ? items.json() : json;
    if (redraws || content != last) {
      const char* lead = last.empty() ? "" : separator_for(options);
      fmt::print("{}{}", redraws ? "\x1b[H\x1b[2J" : lead, in_form(json, options, render));
    }
    if (!options.watches || std::fflush(stdout) != 0) return;
    last = std::move(content);
  }
}

}  // namespace

const std::vector<std::string>& list_names() {
  static const std::vector<std::string> names = {"workloads",    "queues", "nodes",
                                                 "reservations", "groups", "clusters"};
  return names;
}

std::vector<std::string> workload_names(const ViewOptions& options) {
  const net::ApiServer server = find_views(options.address);
  objects::JsonParser parser;
  const std::string list =
      ask_views(server, {"workloads", {{"namespace", space_for(options, server)}}});
  std::vector<std::string> names;
  for (const objects::Value& row : parser.parse(list)["items"].items())
    names.push_back(row["name"].text());
  return names;
}

void get(const ViewOptions& options) {
  const std::string route = list_named(options.subject);
  if (!options.selector.empty() && route != "workloads" && route != "nodes" && route != "clusters")
    throw std::runtime_error(route + " have no labels to select by");
  const net::ApiServer server = find_views(options.address);
  const std::string space =
      route == "workloads" || route == "reservations" ? space_for(options, server) : "";
  const inspect::Style style{options.output == "wide", options.in_all_spaces,
                             is_on_terminal() && !std::getenv("NO_COLOR")};
  show(server, {route, {{"namespace", space}, {"labelSelector", options.selector}}}, options,
       [&](const objects::Value& list) {
         if (list["total"].integer() > 0) return inspect::list_text(route, list, style);
         fmt::print(stderr, "No {} found{}.\n", route,
                    space.empty() ? "" : " in the namespace " + views::printable(space));
         return std::string();
       });
}

void explain(const ViewOptions& options) {
  const net::ApiServer server = find_views(options.address);
  const size_t slash = options.subject.find('/');
  show(server,
       {"explanations/" + options.subject.substr(slash + 1),
        {{"namespace", space_for(options, server)},
         {"kind", slash == std::string::npos ? "" : options.subject.substr(0, slash)}}},
       options, inspect::explanation_text);
}

void show_topology(const ViewOptions& options) {
  show(find_views(options.address), {"nodes", {{"labelSelector", options.selector}}}, options,
       inspect::topology_text);
}

// Each is planned against the cluster as it is. What is no work, such as a ConfigMap, is passed
// over.
int plan(const ViewOptions& options) {
  const net::ApiServer server = find_views(options.address);
  std::optional<int> exit_code;
  const auto plan_one = [&](const objects::Value& manifest, const objects::Origin& origin) {
    std::string json;
    try {
      json = ask_views(server,
                       {"plans", {{"namespace", space_for(options, server)}}, manifest.json()});
    } catch (const inspect::Declined& declined) {
      if (declined.status != 422) origin.reject(declined.what());
      return fmt::print(stderr, "notice: {}\n",
                        views::printable(origin.where() + ": " + declined.what()));
    }
    const objects::Value metadata = manifest["metadata"];
    const std::string name =
        manifest["kind"].text() + ' ' + metadata[metadata["name"] ? "name" : "generateName"].text();
    fmt::print("{}{}", exit_code ? separator_for(options) : "",
               in_form(json, options, std::bind_front(inspect::plan_text, name)));
    objects::JsonParser parser;
    const std::string starts = parser.parse(json)["starts"].text();
    exit_code = exit_code.value_or(0);
    if (starts != "Now")
      exit_code = std::max(*exit_code, starts == "Later" ? kStartsLater : kNeverStarts);
  };
  for (const std::filesystem::path& file : options.files) objects::read_manifests(file, plan_one);
  if (!exit_code) throw std::runtime_error("the input holds no work that can be planned");
  return *exit_code;
}

void serve_dashboard(const ViewOptions& options) {
  const StopSignals signals;
  const net::ApiServer server = find_views(options.address);
  ask_views(server, {"groups"});  // so that a slip shows here, and not in the browser
  const server::Listener listener = server::serve_locally(
      options.listen, {[&](const inspect::Query& query, const inspect::MayRead&) {
        return ask_views(server, query);
      }});
  fmt::print("Dashboard: http://{}/\n", options.listen);
  std::fflush(stdout);
  while (!signals.wait(std::chrono::hours(1))) {
  }
}

}  // namespace muster::cli
