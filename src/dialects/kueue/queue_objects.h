#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dialects/conditions.h"
#include "dialects/object_meta.h"
#include "model/queue.h"

// Kueue's queues and what they refer to, in v1beta1 or v1beta2.
namespace muster::dialects {

struct ResourceFlavor {
  ObjectMeta metadata;
  Flavor flavor = {};
  std::string error = {};
};

// The quota for one resource in one flavor.
struct FlavorQuota {
  std::string flavor;
  std::string resource;
  Amount nominal = 0;
  std::optional<Amount> borrowing_limit = {};
  std::optional<Amount> lending_limit = {};
  bool operator==(const FlavorQuota&) const = default;
};

// What a ClusterQueue and a Cohort have in common.
struct QuotaSpec {
  std::string cohort = {};
  std::vector<ResourceGroup> groups = {};
  std::vector<FlavorQuota> quotas = {};
  double weight = 1;
  bool operator==(const QuotaSpec&) const = default;
};

enum class StopPolicy { None, Hold, HoldAndDrain };

struct AdmissionCheckRule {
  std::string check;
  std::vector<std::string> flavors = {};  // empty for all flavors
  bool operator==(const AdmissionCheckRule&) const = default;
};

struct ClusterQueue {
  struct Spec {
    QuotaSpec quota = {};
    std::optional<Selector> namespaces = {};  // if absent, none is selected
    bool strict = false;
    bool by_past_usage = false;
    FlavorFungibility fungibility = {};
    PreemptionPolicy preemption = {};
    std::vector<AdmissionCheckRule> checks = {};
    StopPolicy stop = StopPolicy::None;
    bool is_elastic_quota = false;  // generated for an ElasticQuota
    bool operator==(const Spec&) const = default;
  };

  ObjectMeta metadata;
  Spec spec = {};
  std::vector<std::string> ignored_fields = {};
  Conditions conditions = {};
  std::string error = {};
};

struct Cohort {
  ObjectMeta metadata;
  QuotaSpec spec = {};
  std::vector<std::string> ignored_fields = {};
  Conditions conditions = {};
  std::string error = {};
};

struct LocalQueue {
  struct Spec {
    std::string cluster_queue = {};
    StopPolicy stop = StopPolicy::None;
    double weight = 1;
    bool operator==(const Spec&) const = default;
  };

  ObjectMeta metadata;
  Spec spec = {};
  std::vector<std::string> ignored_fields = {};
  Conditions conditions = {};
  PastUsage past_usage = {};
  std::string error = {};
};

struct WorkloadPriorityClass {
  ObjectMeta metadata;
  int32_t value = 0;
  std::string error = {};
};

struct AdmissionCheck {
  ObjectMeta metadata;
  bool active = false;
  // The name of the ProvisioningRequestConfig, for a provisioning check.
  std::optional<std::string> provisioning_config = {};
  std::optional<std::string> multikueue_config = {};  // its name, for a MultiKueue check
  Conditions conditions = {};
  std::string error = {};
};

// The status of a ClusterQueue, a LocalQueue or a Cohort. Each kind uses some of the fields.
struct QueueStatus {
  struct Use {
    std::string flavor;
    std::string resource;
    Amount nominal = 0;
    // These two are in units of 1/`scale()` of `nominal`'s, so that GPU fractions add up.
    Amount reserved = 0;
    Amount admitted = 0;

    Amount scale() const { return resource == kGpu ? kWholeCard : 1; }
    // These two convert `reserved` or `admitted`.
    std::string quantity(Amount amount) const {
      return format_amount(scale() == 1 ? std::string_view(resource) : kCpu, amount);
    }
    double units(Amount amount) const {
      return to_units(scale() == 1 ? std::string_view(resource) : kCpu, amount);
    }
    bool operator==(const Use&) const = default;
  };

  Conditions conditions = {};
  int pending = 0;
  int reserving = 0;
  int admitted = 0;
  std::vector<Use> uses = {};
  std::optional<int64_t> weighted_share = {};
  std::optional<PastUsage> past_usage = {};
  bool operator==(const QueueStatus&) const = default;
};

ResourceFlavor decode_flavor(const formats::Value& object);
ClusterQueue decode_cluster_queue(const formats::Value& object);
Cohort decode_cohort(const formats::Value& object);
LocalQueue decode_local_queue(const formats::Value& object);
WorkloadPriorityClass decode_workload_priority_class(const formats::Value& object);
AdmissionCheck decode_admission_check(const formats::Value& object);

}  // namespace muster::dialects
