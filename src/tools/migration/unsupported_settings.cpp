#include "tools/migration/unsupported_settings.h"

#include <set>

#include <fmt/format.h>

#include "formats/documents.h"
#include "tools/importers/volcano.h"

namespace muster::migration {
namespace {

using formats::Value;

constexpr std::string_view kElasticGate = "kueue.x-k8s.io/elastic-job";

void add_unsupported(MigrationPlan& plan, std::string_view where, std::string_view setting) {
  plan.unsupported.push_back(fmt::format("{}: Muster does not honour {}", where, setting));
}

// A configuration that cannot be read counts as unsupported too.
void visit_config_maps(http::Client& client, std::string_view name, MigrationPlan& plan,
                       absl::FunctionRef<void(const Value&, const std::string& label)> visit) {
  const auto visit_one = [&](const Value& map) {
    const std::string label = kConfigMaps.target(map).label;
    try {
      visit(map, label);
    } catch (const formats::InputError& error) {
      plan.unsupported.push_back(fmt::format("{}: {}", label, error.what()));
    }
  };
  visit_all(client, kConfigMaps, visit_one, fmt::format("metadata.name={}", name));
}

void add_unsupported_of_kueue(http::Client& client, const Setup& setup, MigrationPlan& plan) {
  // These fields configure Kueue's process, and do not affect scheduling.
  static const std::set<std::string, std::less<>> harmless = {
      "clientConnection", "controller", "health",    "integrations",     "internalCertManagement",
      "leaderElection",   "metrics",    "namespace", "pprofBindAddress", "tls",
      "visibilityServer", "webhook"};
  for (const std::string& field : setup.ignored_fields) {
    if (!harmless.contains(field)) add_unsupported(plan, setup.file, field);
  }
  if (!setup.file.empty()) return;
  visit_config_maps(client, "kueue-manager-config", plan, [&](const Value&, const auto& label) {
    plan.unsupported.push_back(label + ": give its file with --config, here and to `muster run`");
  });
}

void add_unsupported_of_volcano(http::Client& client, const Setup& setup, MigrationPlan& plan) {
  // Volcano's default configuration has these, so they are not reported.
  static const std::set<std::string> harmless = {"the plugin conformance", "the plugin overcommit",
                                                 "the switch enablePreemptable of the plugin gang",
                                                 "the switch enablePreemptable of the plugin drf"};
  const auto read = [&](const Value& map, const std::string& label) {
    constexpr const char* kFile = "volcano-scheduler.conf";
    for (const std::string& setting :
         importers::import_volcano(map["data"][kFile].text(), kFile).left_out) {
      if (!harmless.contains(setting)) add_unsupported(plan, label, setting);
    }
    if (setup.file.empty())
      plan.unsupported.push_back(label + ": give what `muster import` makes of it with --config");
  };
  visit_config_maps(client, "volcano-scheduler-configmap", plan, read);
}

void add_unsupported_of_partition(const Value& partition, const std::string& label,
                                  MigrationPlan& plan) {
  if (const std::string name = partition["name"].text(); !name.empty() && name != "default")
    return add_unsupported(plan, label, "the partition " + name);
  if (partition["nodesortpolicy"]) add_unsupported(plan, label, "nodesortpolicy");
  if (!partition["usergroupresolver"]["type"].text().empty())
    add_unsupported(plan, label, "usergroupresolver");
  if (partition["preemption"]["quotapreemptionenabled"].boolean() == true)
    add_unsupported(plan, label, "quotapreemptionenabled");
}

void add_unsupported_of_yunikorn(http::Client& client, const Setup& setup, MigrationPlan& plan) {
  namespace yunikorn = dialects::yunikorn;
  const auto read = [&](const Value& map, const std::string& label) {
    const yunikorn::YuniKornConfigMap decoded = yunikorn::decode_config_map(map);
    if (!decoded.error.empty()) throw formats::InputError(decoded.error);
    if (!decoded.config) return;
    const std::string& ns = setup.settings.yunikorn.ns;
    if (decoded.metadata.ns != (ns.empty() ? kYuniKorn.id : ns)) {
      plan.unsupported.push_back(fmt::format("{}: Muster reads it only with yunikorn.namespace: {}",
                                             label, decoded.metadata.ns));
    }
    formats::read_documents(decoded.config->text, label, [&](const Value& file, const auto&) {
      for (const Value& partition : file["partitions"].items())
        add_unsupported_of_partition(partition, label, plan);
    });
  };
  visit_config_maps(client, yunikorn::kConfigs, plan, read);
  visit_config_maps(client, yunikorn::kDefaults, plan, read);
}

bool is_managed_by(const OtherScheduler& other, const VisitedObject& visited) {
  if (const auto* record = std::get_if<dialects::KueueWorkload>(&visited.object))
    return !record->finished();
  if (!visited.pod && !visited.work) return other.has_group(visited.kind.group);
  if (!visited.is_live_work() || (visited.pod && visited.pod->bound())) return false;
  if (other == kKueue)
    return !(visited.pod ? *visited.pod->queue_request : visited.work->queue_request).queue.empty();
  return other.has_group(visited.kind.group) || names_scheduler(visited.spec(), other.id);
}

}  // namespace

void add_unsupported_configuration(http::Client& client, const OtherScheduler& other,
                                   const Setup& setup, MigrationPlan& plan) {
  if (other == kKueue) add_unsupported_of_kueue(client, setup, plan);
  if (other == kVolcano) add_unsupported_of_volcano(client, setup, plan);
  if (other == kYuniKorn) add_unsupported_of_yunikorn(client, setup, plan);
}

void add_unsupported_settings(const OtherScheduler& other, const VisitedObject& visited,
                              MigrationPlan& plan) {
  if (!is_managed_by(other, visited)) return;
  const std::string& label = visited.target.label;
  std::string error = dialects::error_of(visited.object);
  if (const auto* job = std::get_if<dialects::Job>(&visited.object); job && error.empty())
    error = job->pods.common->error;
  if (!error.empty()) plan.unsupported.push_back(fmt::format("{}: {}", label, error));
  std::visit(
      [&](const auto& object) {
        if constexpr (requires { object.ignored_fields; }) {
          for (const std::string& field : object.ignored_fields)
            add_unsupported(plan, label, field);
        }
        if constexpr (requires { object.queue_request.unsupported; }) {
          if (!object.queue_request.unsupported.empty())
            add_unsupported(plan, label, object.queue_request.unsupported);
          if (has_gate(visited.spec(), kElasticGate))
            add_unsupported(plan, label, fmt::format("the gate {}", kElasticGate));
        }
      },
      visited.object);
}

}  // namespace muster::migration
