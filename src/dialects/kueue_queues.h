#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dialects/conditions.h"
#include "dialects/object.h"
#include "model/queue.h"

// Kueue's queues and what they refer to, in v1beta1 or v1beta2.
namespace muster::dialects {

struct FlavorObject {
  Metadata metadata;
  Flavor flavor = {};
  std::string problem = {};
};

struct Allowance {
  std::string flavor;
  std::string resource;
  Amount nominal = 0;
  std::optional<Amount> borrowing_limit = {};
  std::optional<Amount> lending_limit = {};
  bool operator==(const Allowance&) const = default;
};

// What a ClusterQueue and a Cohort have in common.
struct QuotaSpec {
  std::string cohort = {};
  std::vector<ResourceGroup> groups = {};
  std::vector<Allowance> allowances = {};
  double weight = 1;
  bool operator==(const QuotaSpec&) const = default;
};

enum class Stop { None, Hold, Drain };

struct CheckRule {
  std::string check;
  std::vector<std::string> flavors = {};  // none: all
  bool operator==(const CheckRule&) const = default;
};

struct ClusterQueue {
  struct Spec {
    QuotaSpec quota = {};
    std::optional<Selector> namespaces = {};  // none: no namespace
    bool strict = false;
    bool by_past_usage = false;
    Fungibility fungibility = {};
    PreemptionPolicy preemption = {};
    std::vector<CheckRule> checks = {};
    Stop stop = Stop::None;
    bool is_elastic_quota = false;  // it stands for one, and is no object
    bool operator==(const Spec&) const = default;
  };

  Metadata metadata;
  Spec spec = {};
  std::vector<std::string> ignored_fields = {};
  Conditions conditions = {};
  std::string problem = {};
};

struct Cohort {
  Metadata metadata;
  QuotaSpec spec = {};
  std::vector<std::string> ignored_fields = {};
  Conditions conditions = {};
  std::string problem = {};
};

struct LocalQueue {
  struct Spec {
    std::string cluster_queue = {};
    Stop stop = Stop::None;
    double weight = 1;
    bool operator==(const Spec&) const = default;
  };

  Metadata metadata;
  Spec spec = {};
  std::vector<std::string> ignored_fields = {};
  Conditions conditions = {};
  PastUsage past_usage = {};
  std::string problem = {};
};

struct WorkloadPriorityClass {
  Metadata metadata;
  int32_t value = 0;
  std::string problem = {};
};

struct AdmissionCheck {
  Metadata metadata;
  bool active = false;
  // Its ProvisioningRequestConfig, if it is a check of that kind.
  std::optional<std::string> provisioning = {};
  std::optional<std::string> dispatching = {};  // likewise, its MultiKueueConfig
  Conditions conditions = {};
  std::string problem = {};
};

// The status of any of the three kinds of queue; each has a part of it.
struct QueueStatus {
  struct Use {
    std::string flavor;
    std::string resource;
    Amount nominal = 0;
    // Both count `grain()` for each that `nominal` counts, so that parts of GPUs add up.
    Amount reserved = 0;
    Amount admitted = 0;

    Amount grain() const { return resource == kGpu ? kWholeCard : 1; }
    // These take one of those two.
    std::string quantity(Amount amount) const {
      return format_amount(grain() == 1 ? std::string_view(resource) : kCpu, amount);
    }
    double units(Amount amount) const {
      return to_units(grain() == 1 ? std::string_view(resource) : kCpu, amount);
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

FlavorObject decode_flavor(const objects::Value& object);
ClusterQueue decode_cluster_queue(const objects::Value& object);
Cohort decode_cohort(const objects::Value& object);
LocalQueue decode_local_queue(const objects::Value& object);
WorkloadPriorityClass decode_workload_priority_class(const objects::Value& object);
AdmissionCheck decode_admission_check(const objects::Value& object);

}  // namespace muster::dialects
