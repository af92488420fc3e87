#include "admin/rivals.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "admin/leases.h"

namespace muster::admin {
namespace {

// Kueue is one process, so its webhooks count as its scheduler.
constexpr std::array kSigns = {
    Sign{Trace::Lease, ".kueue.x-k8s.io", "Kueue"},
    Sign{Trace::Webhook, "mclusterqueue.kb.io", "Kueue"},
    Sign{Trace::Webhook, "vclusterqueue.kb.io", "Kueue"},
    Sign{Trace::Image, "/kueue:", "Kueue"},
    Sign{Trace::Image, "/kueue@", "Kueue"},
    Sign{Trace::Lease, "volcano", "Volcano"},
    Sign{Trace::Image, "/vc-scheduler", "Volcano"},
    Sign{Trace::Lease, "vc-controller-manager", "Volcano", RivalPart::Controllers},
    Sign{Trace::Image, "/vc-controller-manager", "Volcano", RivalPart::Controllers},
    Sign{Trace::Webhook, ".volcano.sh", "Volcano", RivalPart::Admission},
    Sign{Trace::Image, "/vc-webhook-manager", "Volcano", RivalPart::Admission},
    Sign{Trace::Image, "/yunikorn:scheduler", "YuniKorn"},
    Sign{Trace::Webhook, ".yunikorn.mutate-pods", "YuniKorn", RivalPart::Admission},
    Sign{Trace::Webhook, ".yunikorn.validate-conf", "YuniKorn", RivalPart::Admission},
    Sign{Trace::Image, "/yunikorn:admission", "YuniKorn", RivalPart::Admission},
};

}  // namespace

const Sign* find_sign(Trace trace, std::string_view name) {
  for (const Sign& sign : kSigns) {
    if (sign.trace != trace) continue;
    if (trace == Trace::Image ? name.find(sign.pattern) != std::string::npos
                              : name.ends_with(sign.pattern))
      return &sign;
  }
  return nullptr;
}

Sightings look_for_rivals(net::Client& client) {
  using objects::Value;
  Sightings sightings;
  const auto look_at = [&](Trace trace, std::string_view name, std::string object) {
    if (const Sign* sign = find_sign(trace, name))
      sightings.all.push_back({*sign, std::move(object)});
  };
  const auto look_through = [&](const char* version, const char* plural, ItemVisitor visit) {
    if (list(client, collection_path(version, "", plural), visit) == Listed::Forbidden)
      sightings.unseen.emplace_back(plural);
  };
  look_through("apps/v1", "deployments", [&](const Value& deployment) {
    if (deployment["spec"]["replicas"].integer() == 0) return;
    const std::string key =
        dialects::decode_metadata(deployment, dialects::Scope::Namespaced).key();
    for (const Value& container : deployment["spec"]["template"]["spec"]["containers"].items())
      look_at(Trace::Image, container["image"].text(), "Deployment " + key);
  });
  look_through("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations",
               [&](const Value& configuration) {
                 const std::string name = configuration["metadata"]["name"].text();
                 for (const Value& webhook : configuration["webhooks"].items())
                   look_at(Trace::Webhook, webhook["name"].text(), "webhook " + name);
               });
  if (const auto leases = list_leases(client)) {
    for (const SeenLease& lease : *leases) {
      if (lease.is_live) look_at(Trace::Lease, lease.name, "Lease " + lease.key());
    }
  } else {
    sightings.unseen.emplace_back("leases");
  }
  return sightings;
}

// Muster can be set to leave Volcano Jobs to Volcano's controllers. The webhooks of Volcano and
// YuniKorn only edit or refuse what is new.
Finding check_rivals(net::Client& client) {
  const Sightings sightings = look_for_rivals(client);
  std::vector<std::string> grave;
  std::vector<std::string> mild;
  for (const auto& [sign, object] : sightings.all) {
    std::vector<std::string>& seen = sign.part == RivalPart::Scheduler ? grave : mild;
    const std::string sighting = fmt::format("{}'s {}", sign.rival, object);
    if (std::ranges::count(seen, sighting) == 0) seen.push_back(sighting);
  }
  if (!grave.empty()) {
    return {Verdict::Failed, "found " + some_of(grave),
            "scale that controller to zero and delete its webhooks, but keep its CRDs"};
  }
  if (!mild.empty()) {
    return {Verdict::Warning, "found " + some_of(mild),
            "remove it; Volcano's controllers may stay with `volcano.controllers: false`"};
  }
  if (!sightings.unseen.empty()) throw NotAllowed("list " + some_of(sightings.unseen));
  return {Verdict::Ok, "found no sign of Kueue, Volcano or YuniKorn"};
}

}  // namespace muster::admin
