#include "admin/rivals.h"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "admin/leases.h"

namespace muster::admin {
namespace {

enum class Trace { Lease, Webhook, Image };

struct Sign {
  Trace trace;
  std::string_view pattern;  // how a lease's or a webhook's name ends, or a part of an image's
  std::string_view rival;
  Verdict verdict = Verdict::Failed;
};

// Muster can be set to leave Volcano Jobs to Volcano's controllers. The webhooks of Volcano and
// YuniKorn only edit or refuse what is new.
constexpr std::array kSigns = {
    Sign{Trace::Lease, ".kueue.x-k8s.io", "Kueue"},
    Sign{Trace::Webhook, "mclusterqueue.kb.io", "Kueue"},
    Sign{Trace::Image, "/kueue:", "Kueue"},
    Sign{Trace::Image, "/kueue@", "Kueue"},
    Sign{Trace::Lease, "volcano", "Volcano"},
    Sign{Trace::Image, "/vc-scheduler", "Volcano"},
    Sign{Trace::Lease, "vc-controller-manager", "Volcano", Verdict::Warning},
    Sign{Trace::Image, "/vc-controller-manager", "Volcano", Verdict::Warning},
    Sign{Trace::Webhook, ".volcano.sh", "Volcano", Verdict::Warning},
    Sign{Trace::Image, "/yunikorn:scheduler", "YuniKorn"},
    Sign{Trace::Webhook, ".yunikorn.mutate-pods", "YuniKorn", Verdict::Warning},
};

class Sightings {
 public:
  void look_at(Trace trace, std::string_view text, const std::string& object) {
    for (const Sign& sign : kSigns) {
      const bool matches = trace == Trace::Image ? text.find(sign.pattern) != std::string::npos
                                                 : text.ends_with(sign.pattern);
      if (sign.trace != trace || !matches) continue;
      std::vector<std::string>& seen = sign.verdict == Verdict::Failed ? grave_ : mild_;
      const std::string sighting = fmt::format("{}'s {}", sign.rival, object);
      if (std::ranges::count(seen, sighting) == 0) seen.push_back(sighting);
    }
  }

  std::optional<Finding> finding() const {
    if (!grave_.empty()) {
      return Finding{Verdict::Failed, "found " + some_of(grave_),
                     "scale that controller to zero and delete its webhooks, but keep its CRDs"};
    }
    if (mild_.empty()) return std::nullopt;
    return Finding{Verdict::Warning, "found " + some_of(mild_),
                   "remove it; Volcano's controllers may stay with `volcano.controllers: false`"};
  }

 private:
  std::vector<std::string> grave_;
  std::vector<std::string> mild_;
};

}  // namespace

Finding check_rivals(net::Client& client) {
  using objects::Value;
  Sightings sightings;
  std::vector<std::string> unseen;
  const auto look_through = [&](const char* version, const char* plural, ItemVisitor visit) {
    if (list(client, collection_path(version, "", plural), visit) == Listed::Forbidden)
      unseen.emplace_back(plural);
  };
  look_through("apps/v1", "deployments", [&](const Value& deployment) {
    if (deployment["spec"]["replicas"].integer() == 0) return;
    const std::string key =
        dialects::decode_metadata(deployment, dialects::Scope::Namespaced).key();
    for (const Value& container : deployment["spec"]["template"]["spec"]["containers"].items())
      sightings.look_at(Trace::Image, container["image"].text(), "Deployment " + key);
  });
  look_through("admissionregistration.k8s.io/v1", "mutatingwebhookconfigurations",
               [&](const Value& configuration) {
                 const std::string name = configuration["metadata"]["name"].text();
                 for (const Value& webhook : configuration["webhooks"].items())
                   sightings.look_at(Trace::Webhook, webhook["name"].text(), "webhook " + name);
               });
  if (const auto leases = list_leases(client)) {
    for (const SeenLease& lease : *leases) {
      if (lease.is_live) sightings.look_at(Trace::Lease, lease.name, "Lease " + lease.key());
    }
  } else {
    unseen.emplace_back("leases");
  }
  if (const std::optional<Finding> finding = sightings.finding()) return *finding;
  if (!unseen.empty()) throw NotAllowed("list " + some_of(unseen));
  return {Verdict::Ok, "found no sign of Kueue, Volcano or YuniKorn"};
}

}  // namespace muster::admin
