#include "cli/views.h"

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <thread>

#include <absl/strings/ascii.h>
#include <fmt/format.h>
#include <unistd.h>

#include "cli/decision_history.h"
#include "cli/queue_plan.h"
#include "cli/stop_signals.h"
#include "cli/text/views_text.h"
#include "dialects/muster/configuration.h"
#include "formats/documents.h"
#include "formats/pretty.h"
#include "formats/text.h"
#include "model/spelling.h"
#include "service/http/views_routes.h"

namespace muster::cli {
namespace {

using Render = std::function<std::string(const formats::Value&)>;

constexpr int kStartsLater = 3;
constexpr int kNeverStarts = 4;

bool is_on_terminal() { return isatty(STDOUT_FILENO) != 0; }

std::string namespace_for(const ViewOptions& options, const http::ApiServer& server) {
  if (options.all_namespaces) return {};
  return options.ns.empty() ? server.default_namespace : options.ns;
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

std::string format_answer(const std::string& json, const ViewOptions& options,
                          const Render& render) {
  if (options.output == "json") return formats::indented_json(json);
  if (options.output == "yaml") return formats::as_yaml(json);
  formats::JsonParser parser;
  return render(parser.parse(json));
}

const char* separator_for(const ViewOptions& options) {
  return options.output == "yaml" ? "---\n" : "\n";
}

void print_notices(const formats::Value& answer) {
  std::fflush(stdout);
  for (const std::string& notice : answer["notices"].texts())
    fmt::print(stderr, "notice: {}\n", formats::printable(notice));
}

// With --watch, a terminal is redrawn on each poll. Any other output gets the view again only when
// something other than the time has changed.
void show(const http::ApiServer& server, const views::ViewQuery& query, const ViewOptions& options,
          const Render& render) {
  const bool redraws = options.watches && is_on_terminal();
  formats::JsonParser parser;
  for (std::string last;; std::this_thread::sleep_for(std::chrono::seconds(2))) {
    const std::string json = ask_views(server, query);
    const formats::Value answer = parser.parse(json);
    const formats::Value items = answer["items"];
    std::string content =
        items ? fmt::format("{}{}", items.json(), fmt::join(answer["notices"].texts(), "")) : json;
    if (redraws || content != last) {
      const char* lead = last.empty() ? "" : separator_for(options);
      fmt::print("{}{}", redraws ? "\x1b[H\x1b[2J" : lead, format_answer(json, options, render));
      print_notices(answer);
    }
    if (!options.watches || std::fflush(stdout) != 0) return;
    last = std::move(content);
  }
}

// A decision log is read without a cluster, so a missing kubeconfig is not an error.
std::string namespace_for_log(const ViewOptions& options) {
  if (!options.ns.empty()) return options.ns;
  const http::KubeconfigOptions& cluster = options.address.cluster;
  try {
    return http::find_api_server(cluster).default_namespace;
  } catch (const std::runtime_error&) {
    if (!cluster.kubeconfig.empty() || !cluster.context.empty()) throw;
    return "default";
  }
}

std::string plan_queues(const QueuePlan& queues, const ViewOptions& options) {
  const http::KubeconfigOptions& cluster = options.address.cluster;
  // The default kubeconfig may point to a different cluster than the Muster at --url.
  if (!options.address.url.empty() && cluster.kubeconfig.empty() && cluster.context.empty())
    throw std::runtime_error("a queue cannot be planned at --url; give --kubeconfig or --context");
  Settings settings;
  if (!options.config.empty()) dialects::read_configuration(options.config, settings);
  const std::string json = queues.make(http::find_api_server(cluster), settings);
  if (options.config.empty())
    fmt::print(stderr, "notice: with no --config, the plan is for Muster's default settings\n");
  return format_answer(json, options, QueuePlan::text);
}

}  // namespace

const std::vector<std::string>& list_names() {
  static const std::vector<std::string> names = {"workloads",    "queues", "nodes",
                                                 "reservations", "groups", "clusters"};
  return names;
}

std::vector<std::string> workload_names(const ViewOptions& options) {
  const http::ApiServer server = find_views(options.address);
  formats::JsonParser parser;
  const std::string list =
      ask_views(server, {"workloads", {{"namespace", namespace_for(options, server)}}});
  std::vector<std::string> names;
  for (const formats::Value& row : parser.parse(list)["items"].items())
    names.push_back(row["name"].text());
  return names;
}

void get(const ViewOptions& options) {
  const std::string route = list_named(options.subject);
  if (!options.selector.empty() && route != "workloads" && route != "nodes" && route != "clusters")
    throw std::runtime_error(route + " have no labels to select by");
  const http::ApiServer server = find_views(options.address);
  const std::string ns =
      route == "workloads" || route == "reservations" ? namespace_for(options, server) : "";
  const TextStyle style{options.output == "wide", options.all_namespaces,
                        is_on_terminal() && !std::getenv("NO_COLOR")};
  show(server, {route, {{"namespace", ns}, {"labelSelector", options.selector}}}, options,
       [&](const formats::Value& list) {
         if (list["total"].integer() > 0) return list_text(route, list, style);
         fmt::print(stderr, "No {} found{}.\n", route,
                    ns.empty() ? "" : " in the namespace " + formats::printable(ns));
         return std::string();
       });
}

void explain(const ViewOptions& options) {
  const size_t slash = options.subject.find('/');
  const std::string name = options.subject.substr(slash + 1);
  const std::string kind = slash == std::string::npos ? "" : options.subject.substr(0, slash);
  if (!options.logs.empty()) {
    const std::string history =
        read_decision_history(options.logs, {namespace_for_log(options), name, kind});
    return fmt::print("{}", format_answer(history, options, decision_history_text));
  }
  const http::ApiServer server = find_views(options.address);
  show(server,
       {"explanations/" + name, {{"namespace", namespace_for(options, server)}, {"kind", kind}}},
       options, explanation_text);
}

void show_topology(const ViewOptions& options) {
  show(find_views(options.address), {"nodes", {{"labelSelector", options.selector}}}, options,
       topology_text);
}

// Each job is planned alone against the current cluster, and then all the queues together. Other
// manifests, such as ConfigMaps, are skipped.
int plan(const ViewOptions& options) {
  const http::ApiServer server = find_views(options.address);
  std::optional<int> exit_code;
  QueuePlan queues;
  const auto plan_one = [&](const formats::Value& manifest, const formats::Origin& origin) {
    if (queues.add(manifest, origin, namespace_for(options, server))) return;
    std::string json;
    try {
      json = ask_views(server,
                       {"plans", {{"namespace", namespace_for(options, server)}}, manifest.json()});
    } catch (const views::HttpError& declined) {
      if (declined.status != 422) origin.reject(declined.what());
      return fmt::print(stderr, "notice: {}\n",
                        formats::printable(origin.where() + ": " + declined.what()));
    }
    const formats::Value metadata = manifest["metadata"];
    const std::string name =
        manifest["kind"].text() + ' ' + metadata[metadata["name"] ? "name" : "generateName"].text();
    fmt::print("{}{}", exit_code ? separator_for(options) : "",
               format_answer(json, options, std::bind_front(plan_text, name)));
    formats::JsonParser parser;
    const formats::Value answer = parser.parse(json);
    print_notices(answer);
    const std::string starts = answer["starts"].text();
    exit_code = exit_code.value_or(0);
    if (starts != "Now")
      exit_code = std::max(*exit_code, starts == "Later" ? kStartsLater : kNeverStarts);
  };
  for (const std::filesystem::path& file : options.files) formats::read_manifests(file, plan_one);
  if (queues.empty()) {
    if (!exit_code) throw std::runtime_error("the input holds no work that can be planned");
    return *exit_code;
  }
  try {
    fmt::print("{}{}", exit_code ? separator_for(options) : "", plan_queues(queues, options));
  } catch (const std::runtime_error& error) {
    // Planning a job needs fewer permissions than planning a queue, so the jobs' answers still
    // stand.
    if (!exit_code) throw;
    fmt::print(stderr, "warning: the queues are not planned: {}\n",
               formats::printable(error.what()));
  }
  return exit_code.value_or(0);
}

void serve_dashboard(const ViewOptions& options) {
  const StopSignals signals;
  const http::ApiServer server = find_views(options.address);
  ask_views(server, {"groups"});  // so that a wrong address fails here, and not in the browser
  const service::Listener listener = service::serve_locally(
      options.listen, {[&](const views::ViewQuery& query, const views::MayRead&) {
        return ask_views(server, query);
      }});
  fmt::print("Dashboard: http://{}/\n", options.listen);
  std::fflush(stdout);
  while (!signals.wait(std::chrono::hours(1))) {
  }
}

}  // namespace muster::cli
