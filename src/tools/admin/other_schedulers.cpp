#include "tools/admin/other_schedulers.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "tools/admin/leases.h"

namespace muster::admin {
namespace {

// Kueue is one process, so its webhooks count as its scheduler.
constexpr std::array kFingerprints = {
    Fingerprint{FingerprintSource::Lease, ".kueue.x-k8s.io", "Kueue"},
    Fingerprint{FingerprintSource::Webhook, "mclusterqueue.kb.io", "Kueue"},
    Fingerprint{FingerprintSource::Webhook, "vclusterqueue.kb.io", "Kueue"},
    Fingerprint{FingerprintSource::Image, "/kueue:", "Kueue"},
    Fingerprint{FingerprintSource::Image, "/kueue@", "Kueue"},
    Fingerprint{FingerprintSource::Lease, "volcano", "Volcano"},
    Fingerprint{FingerprintSource::Image, "/vc-scheduler", "Volcano"},
    Fingerprint{FingerprintSource::Lease, "vc-controller-manager", "Volcano",
                SchedulerComponent::Controllers},
    Fingerprint{FingerprintSource::Image, "/vc-controller-manager", "Volcano",
                SchedulerComponent::Controllers},
    Fingerprint{FingerprintSource::Webhook, ".volcano.sh", "Volcano",
                SchedulerComponent::Admission},
    Fingerprint{FingerprintSource::Image, "/vc-webhook-manager", "Volcano",
                SchedulerComponent::Admission},
    Fingerprint{FingerprintSource::Image, "/yunikorn:scheduler", "YuniKorn"},
    Fingerprint{FingerprintSource::Webhook, ".yunikorn.mutate-pods", "YuniKorn",
                SchedulerComponent::Admission},
    Fingerprint{FingerprintSource::Webhook, ".yunikorn.validate-conf", "YuniKorn",
                SchedulerComponent::Admission},
    Fingerprint{FingerprintSource::Image, "/yunikorn:admission", "YuniKorn",
                SchedulerComponent::Admission},
};

}  // namespace

const Fingerprint* find_fingerprint(FingerprintSource source, std::string_view name) {
  for (const Fingerprint& fingerprint : kFingerprints) {
    if (fingerprint.source != source) continue;
    if (source == FingerprintSource::Image ? name.find(fingerprint.pattern) != std::string::npos
                                           : name.ends_with(fingerprint.pattern))
      return &fingerprint;
  }
  return nullptr;
}

Detections detect_other_schedulers(http::Client& client) {
  using formats::Value;
  Detections detections;
  const auto look_at = [&](FingerprintSource source, std::string_view name, std::string object) {
    if (const Fingerprint* fingerprint = find_fingerprint(source, name))
      detections.all.push_back({*fingerprint, std::move(object)});
  };
  const auto look_through = [&](const char* version, const char* plural, ItemVisitor visit) {
    if (list(client, collection_path(version, "", plural), visit) == Listed::Forbidden)
      detections.unseen.emplace_back(plural);
  };
  look_through("apps/v1", "deployments", [&](const Value& deployment) {
    if (deployment["spec"]["replicas"].integer() == 0) return;
    const std::string key =
        dialects::decode_metadata(deployment, dialects::ResourceScope::Namespaced).key();
    for (const Value& container : deployment["spec"]["template"]["spec"]["containers"].items())
      look_at(FingerprintSource::Image, container["image"].text(), "Deployment " + key);
  });
  look_through("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations",
               [&](const Value& configuration) {
                 const std::string name = configuration["metadata"]["name"].text();
                 for (const Value& webhook : configuration["webhooks"].items())
                   look_at(FingerprintSource::Webhook, webhook["name"].text(), "webhook " + name);
               });
  if (const auto leases = list_leases(client)) {
    for (const LeaseInfo& lease : *leases) {
      if (lease.is_live) look_at(FingerprintSource::Lease, lease.name, "Lease " + lease.key());
    }
  } else {
    detections.unseen.emplace_back("leases");
  }
  return detections;
}

// Only another scheduler fails the check. Muster can be set to leave Volcano Jobs to Volcano's
// controllers, and the webhooks of Volcano and YuniKorn only edit or refuse new objects.
Finding check_other_schedulers(http::Client& client) {
  const Detections detections = detect_other_schedulers(client);
  std::vector<std::string> failures;
  std::vector<std::string> warnings;
  for (const auto& [fingerprint, object] : detections.all) {
    std::vector<std::string>& seen =
        fingerprint.part == SchedulerComponent::Scheduler ? failures : warnings;
    const std::string sighting = fmt::format("{}'s {}", fingerprint.scheduler, object);
    if (std::ranges::count(seen, sighting) == 0) seen.push_back(sighting);
  }
  if (!failures.empty()) {
    return {CheckStatus::Failed, "found " + some_of(failures),
            "scale that controller to zero and delete its webhooks, but keep its CRDs"};
  }
  if (!warnings.empty()) {
    return {CheckStatus::Warning, "found " + some_of(warnings),
            "remove it; Volcano's controllers may stay with `volcano.controllers: false`"};
  }
  if (!detections.unseen.empty()) throw NotAllowed("list " + some_of(detections.unseen));
  return {CheckStatus::Ok, "found no sign of Kueue, Volcano or YuniKorn"};
}

}  // namespace muster::admin
