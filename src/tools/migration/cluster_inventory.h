#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "tools/admin/listing.h"
#include "tools/migration/change.h"
#include "tools/migration/other_scheduler.h"

// Reads a cluster for a migration or a rollback. All functions throw admin::NotAllowed or
// http::ApiError.
namespace muster::migration {

struct Collection {
  std::string_view api_version;
  std::string_view kind;
  std::string_view plural;

  std::string path() const { return admin::collection_path(api_version, "", plural); }
  Target target(const formats::Value& object) const { return target_in(path(), kind, object); }
};

inline constexpr std::string_view kAdmissionApi = "admissionregistration.k8s.io/v1";
inline constexpr std::array kWebhookCollections = {
    Collection{kAdmissionApi, "MutatingWebhookConfiguration", "mutatingwebhookconfigurations"},
    Collection{kAdmissionApi, "ValidatingWebhookConfiguration", "validatingwebhookconfigurations"}};
inline constexpr Collection kPolicies{kAdmissionApi, "ValidatingAdmissionPolicy",
                                      "validatingadmissionpolicies"};
inline constexpr Collection kBindings{kAdmissionApi, "ValidatingAdmissionPolicyBinding",
                                      "validatingadmissionpolicybindings"};
inline constexpr Collection kApiServices{"apiregistration.k8s.io/v1", "APIService", "apiservices"};
inline constexpr Collection kCrds{"apiextensions.k8s.io/v1", "CRD", "customresourcedefinitions"};
inline constexpr Collection kConfigMaps{"v1", "ConfigMap", "configmaps"};

inline constexpr std::string_view kKeepAnnotation = "helm.sh/resource-policy";

// The name of the admission policy, and of its binding, that refuses to delete the other
// scheduler's queues.
std::string guard_name(const OtherScheduler& other);

// Visits a collection, and returns whether it is served. `fields` is a field selector.
bool visit_all(http::Client& client, const Collection& collection, admin::ItemVisitor visit,
               const std::string& fields = {});

// Whether any template or pod in the JSON has this scheduler name, or this gate.
bool names_scheduler(std::string_view spec, std::string_view scheduler);
bool has_gate(std::string_view spec, std::string_view gate);

bool converts_by_webhook(const formats::Value& crd);
std::string storage_version(const formats::Value& crd);

// Returns the other scheduler's finalizers on an object.
std::vector<std::string> finalizers_of(const OtherScheduler& other, const formats::Value& object);

// An object that Muster reads. It lives only during the visit.
struct VisitedObject {
  const dialects::Kind& kind;
  const formats::Value& manifest;
  const dialects::Object& object;
  const dialects::Pod* pod;
  const dialects::OwnerObject* work;
  Target target;

  // Whether the object is a pod, a job or a CronJob that has not ended.
  bool is_live_work() const;
  std::string spec() const { return manifest["spec"] ? manifest["spec"].json() : ""; }
};

// Visits the objects that a migration may change, and lists each kind only once.
class ClusterInventory {
 public:
  ClusterInventory(http::Client& client, const OtherScheduler& other)
      : client_(client), other_(other) {}

  void visit_crds(admin::ItemVisitor visit);
  // Visits pods, jobs and the other scheduler's own kinds. Call it after `visit_crds`.
  void visit_objects(const Settings& settings, absl::FunctionRef<void(const VisitedObject&)> visit);
  // Makes `visit_objects` leave out the objects of a CRD.
  void skip(const std::string& crd) { versions_[crd].clear(); }

 private:
  http::Client& client_;
  OtherScheduler other_;
  // For each CRD, the one version that can be read without its conversion webhook.
  std::map<std::string, std::string> versions_;
};

}  // namespace muster::migration
