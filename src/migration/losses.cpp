#include "migration/losses.h"

#include <set>

#include <fmt/format.h>

#include "importers/volcano.h"
#include "objects/documents.h"

namespace muster::migration {
namespace {

using objects::Value;

constexpr std::string_view kElasticGate = "kueue.x-k8s.io/elastic-job";

void lose(Plan& plan, std::string_view where, std::string_view setting) {
  plan.losses.push_back(fmt::format("{}: Muster does not honour {}", where, setting));
}

// What cannot be read is a loss too.
void visit_config_maps(net::Client& client, std::string_view name, Plan& plan,
                       absl::FunctionRef<void(const Value&, const std::string& label)> visit) {
  const auto visit_one = [&](const Value& map) {
    const std::string label = kConfigMaps.target(map).label;
    try {
      visit(map, label);
    } catch (const objects::InputError& error) {
      plan.losses.push_back(fmt::format("{}: {}", label, error.what()));
    }
  };
  visit_all(client, kConfigMaps, visit_one, fmt::format("metadata.name={}", name));
}

void add_kueue_losses(net::Client& client, const Setup& setup, Plan& plan) {
  // These set up Kueue's process, and decide nothing about work.
  static const std::set<std::string, std::less<>> harmless = {
      "clientConnection", "controller", "health",    "integrations",     "internalCertManagement",
      "leaderElection",   "metrics",    "namespace", "pprofBindAddress", "tls",
      "visibilityServer", "webhook"};
  for (const std::string& field : setup.ignored_fields) {
    if (!harmless.contains(field)) lose(plan, setup.file, field);
  }
  if (!setup.file.empty()) return;
  visit_config_maps(client, "kueue-manager-config", plan, [&](const Value&, const auto& label) {
    plan.losses.push_back(label + ": give its file with --config, here and to `muster run`");
  });
}

void add_volcano_losses(net::Client& client, const Setup& setup, Plan& plan) {
  // Volcano's own defaults have these.
  static const std::set<std::string> harmless = {"the plugin conformance", "the plugin overcommit",
                                                 "the switch enablePreemptable of the plugin gang",
                                                 "the switch enablePreemptable of the plugin drf"};
  const auto read = [&](const Value& map, const std::string& label) {
    constexpr const char* kFile = "volcano-scheduler.conf";
    for (const std::string& setting :
         importers::import_volcano(map["data"][kFile].text(), kFile).left_out) {
      if (!harmless.contains(setting)) lose(plan, label, setting);
    }
    if (setup.file.empty())
      plan.losses.push_back(label + ": give what `muster import` makes of it with --config");
  };
  visit_config_maps(client, "volcano-scheduler-configmap", plan, read);
}

void add_partition_losses(const Value& partition, const std::string& label, Plan& plan) {
  if (const std::string name = partition["name"].text(); !name.empty() && name != "default")
    return lose(plan, label, "the partition " + name);
  if (partition["nodesortpolicy"]) lose(plan, label, "nodesortpolicy");
  if (!partition["usergroupresolver"]["type"].text().empty())
    lose(plan, label, "usergroupresolver");
  if (partition["preemption"]["quotapreemptionenabled"].boolean() == true)
    lose(plan, label, "quotapreemptionenabled");
}

void add_yunikorn_losses(net::Client& client, const Setup& setup, Plan& plan) {
  namespace yunikorn = dialects::yunikorn;
  const auto read = [&](const Value& map, const std::string& label) {
    const yunikorn::ConfigMap decoded = yunikorn::decode_config_map(map);
    if (!decoded.problem.empty()) throw objects::InputError(decoded.problem);
    if (!decoded.config) return;
    const std::string& space = setup.settings.yunikorn.space;
    if (decoded.metadata.space != (space.empty() ? kYuniKorn.word : space)) {
      plan.losses.push_back(fmt::format("{}: Muster reads it only with yunikorn.namespace: {}",
                                        label, decoded.metadata.space));
    }
    objects::read_documents(decoded.config->text, label, [&](const Value& file, const auto&) {
      for (const Value& partition : file["partitions"].items())
        add_partition_losses(partition, label, plan);
    });
  };
  visit_config_maps(client, yunikorn::kConfigs, plan, read);
  visit_config_maps(client, yunikorn::kDefaults, plan, read);
}

bool is_in_the_care_of(const Peer& peer, const Seen& seen) {
  if (const auto* record = std::get_if<dialects::WorkloadObject>(&seen.object))
    return !record->finished();
  if (!seen.pod && !seen.work) return peer.has_group(seen.kind.group);
  if (!seen.is_live_work() || (seen.pod && seen.pod->bound())) return false;
  if (peer == kKueue) return !(seen.pod ? *seen.pod->queueing : seen.work->queueing).queue.empty();
  return peer.has_group(seen.kind.group) || names_scheduler(seen.spec(), peer.word);
}

}  // namespace

void add_configuration_losses(net::Client& client, const Peer& peer, const Setup& setup,
                              Plan& plan) {
  if (peer == kKueue) add_kueue_losses(client, setup, plan);
  if (peer == kVolcano) add_volcano_losses(client, setup, plan);
  if (peer == kYuniKorn) add_yunikorn_losses(client, setup, plan);
}

void add_losses(const Peer& peer, const Seen& seen, Plan& plan) {
  if (!is_in_the_care_of(peer, seen)) return;
  const std::string& label = seen.target.label;
  std::string problem = dialects::problem_of(seen.object);
  if (const auto* job = std::get_if<dialects::Job>(&seen.object); job && problem.empty())
    problem = job->pods.common->problem;
  if (!problem.empty()) plan.losses.push_back(fmt::format("{}: {}", label, problem));
  std::visit(
      [&](const auto& object) {
        if constexpr (requires { object.ignored_fields; }) {
          for (const std::string& field : object.ignored_fields) lose(plan, label, field);
        }
        if constexpr (requires { object.queueing.unsupported; }) {
          if (!object.queueing.unsupported.empty()) lose(plan, label, object.queueing.unsupported);
          if (has_gate(seen.spec(), kElasticGate))
            lose(plan, label, fmt::format("the gate {}", kElasticGate));
        }
      },
      seen.object);
}

}  // namespace muster::migration
