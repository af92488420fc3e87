#include "dialects/core/pod_shape.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "dialects/core/pod_requests.h"
#include "dialects/fields.h"
#include "dialects/object_meta.h"

namespace muster::dialects {
namespace {

using formats::Value;

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";
constexpr int kSoftSpreadWeight = 100;

int decode_weight(const Value& preference) {
  return static_cast<int>(decode_integer(preference["weight"], 1, 100, 1));
}

void add_host_ports(const Value& container, bool host_network,
                    std::vector<ExclusiveResource>& exclusives) {
  for (const Value& port : container["ports"].items()) {
    int64_t number = decode_integer(port["hostPort"], 0, 65535, 0);
    if (number == 0 && host_network) number = decode_integer(port["containerPort"], 0, 65535, 0);
    if (number == 0) continue;
    const std::string protocol = absl::AsciiStrToUpper(port["protocol"].text());
    const std::string address = port["hostIP"].text();
    exclusives.push_back({fmt::format("port {}/{}", number, protocol.empty() ? "TCP" : protocol),
                          address == "0.0.0.0" ? "" : address});
  }
}

void add_inline_disk(const Value& volume, std::vector<ExclusiveResource>& exclusives) {
  const auto add = [&](const Value& disk, const std::string& name, bool can_share) {
    exclusives.push_back({.name = fmt::format("{} {}", disk.key(), name),
                          .shared = can_share && disk["readOnly"].boolean().value_or(false)});
  };
  if (const Value disk = volume["gcePersistentDisk"]) add(disk, disk["pdName"].text(), true);
  if (const Value disk = volume["awsElasticBlockStore"]) add(disk, disk["volumeID"].text(), false);
  if (const Value disk = volume["iscsi"]) add(disk, disk["iqn"].text(), true);
  if (const Value disk = volume["rbd"]) {
    for (const std::string& monitor : disk["monitors"].texts()) {
      add(disk, fmt::format("{}/{}/{}", monitor, disk["pool"].text(), disk["image"].text()), true);
    }
  }
}

std::vector<ExclusiveResource> decode_exclusives(const Value& spec) {
  std::vector<ExclusiveResource> exclusives;
  const bool host_network = spec["hostNetwork"].boolean().value_or(false);
  for (const Value& container : spec["initContainers"].items()) {
    if (is_sidecar(container)) add_host_ports(container, host_network, exclusives);
  }
  for (const Value& container : spec["containers"].items()) {
    add_host_ports(container, host_network, exclusives);
  }
  for (const Value& volume : spec["volumes"].items()) add_inline_disk(volume, exclusives);
  return exclusives;
}

NodeRules decode_node_rules(const Value& spec) {
  NodeRules rules{.tolerations = decode_tolerations(spec["tolerations"])};
  if (Selector labels = decode_equalities(spec["nodeSelector"]); !labels.empty()) {
    rules.required.push_back({NodeTerm{.labels = std::move(labels)}});
  }
  const Value affinity = spec["affinity"]["nodeAffinity"];
  if (const Value required = affinity[kRequired]) {
    rules.required.push_back(decode_node_selector(required));
  }
  for (const Value& item : affinity[kPreferred].items()) {
    rules.preferred.push_back({decode_weight(item), decode_node_term(item["preference"])});
  }
  return rules;
}

InterPodTerm decode_peer_term(const Value& term, InterPodTerm::Kind kind, int weight) {
  InterPodTerm decoded{.kind = kind,
                       .weight = weight,
                       .topology_key = term["topologyKey"].text(),
                       .pods = {.namespaces = term["namespaces"].texts()},
                       .same_labels = term["matchLabelKeys"].texts(),
                       .different_labels = term["mismatchLabelKeys"].texts()};
  if (decoded.topology_key.empty()) term.reject("topologyKey is missing");
  // With no selector at all, the term matches no pod.
  const Value selector = term["labelSelector"];
  decoded.pods.labels = selector ? decode_label_selector(selector) : Selector{{.op = Operator::In}};
  if (const Value namespaces = term["namespaceSelector"]) {
    decoded.pods.namespace_labels = decode_label_selector(namespaces);
  }
  return decoded;
}

InterPodTerm decode_spread(const Value& constraint) {
  const auto weight =
      decode_choice<int>(constraint, "whenUnsatisfiable",
                         {{"", 0}, {"DoNotSchedule", 0}, {"ScheduleAnyway", kSoftSpreadWeight}});
  const auto honors = [&](std::string_view policy, bool absent) {
    return decode_choice<bool>(constraint, policy,
                               {{"", absent}, {"Honor", true}, {"Ignore", false}});
  };
  InterPodTerm term = decode_peer_term(constraint, InterPodTerm::Kind::Spread, weight);
  term.max_skew = static_cast<int>(decode_integer(constraint["maxSkew"], 1, INT32_MAX, 1));
  term.min_domains = static_cast<int>(decode_integer(constraint["minDomains"], 1, INT32_MAX, 1));
  term.spread_honors_selector = honors("nodeAffinityPolicy", true);
  term.spread_honors_taints = honors("nodeTaintsPolicy", false);
  return term;
}

std::vector<InterPodTerm> decode_peer_terms(const Value& spec) {
  std::vector<InterPodTerm> terms;
  const auto add = [&](const Value& affinity, InterPodTerm::Kind kind) {
    for (const Value& term : affinity[kRequired].items()) {
      terms.push_back(decode_peer_term(term, kind, 0));
    }
    for (const Value& item : affinity[kPreferred].items()) {
      terms.push_back(decode_peer_term(item["podAffinityTerm"], kind, decode_weight(item)));
    }
  };
  add(spec["affinity"]["podAffinity"], InterPodTerm::Kind::Affinity);
  add(spec["affinity"]["podAntiAffinity"], InterPodTerm::Kind::AntiAffinity);
  for (const Value& constraint : spec["topologySpreadConstraints"].items()) {
    terms.push_back(decode_spread(constraint));
  }
  return terms;
}

}  // namespace

std::vector<Toleration> decode_tolerations(const Value& list) {
  std::vector<Toleration> tolerations;
  for (const Value& item : list.items()) {
    Toleration& toleration = tolerations.emplace_back();
    toleration.key = item["key"].text();
    toleration.op = decode_choice<Operator>(item, "operator",
                                            {{"", Operator::In},
                                             {"Equal", Operator::In},
                                             {"Exists", Operator::Exists},
                                             {"Gt", Operator::Gt},
                                             {"Lt", Operator::Lt}});
    toleration.value = item["value"].text();
    toleration.effect = decode_effect(item);
    if (const std::optional<int64_t> seconds = item["tolerationSeconds"].integer()) {
      toleration.duration = std::chrono::seconds(std::clamp<int64_t>(*seconds, 0, INT32_MAX));
    }
  }
  return tolerations;
}

PodShape decode_shape(const Value& spec, const Value& status, std::string& error) {
  PodShape shape{.requests = {{std::string(kPods), 1}}};
  capture_error(error, [&] {
    // The requests are stored first, so that a running pod counts even if the check fails.
    shape.requests = effective_requests(spec, status);
    check_resource_count(std::ranges::distance(shape.requests) - 1);  // not `pods`
  });
  capture_error(error, [&] { shape.exclusive_resources = decode_exclusives(spec); });
  capture_error(error, [&] { shape.node_rules = decode_node_rules(spec); });
  capture_error(error, [&] { shape.inter_pod_terms = decode_peer_terms(spec); });
  return shape;
}

}  // namespace muster::dialects
