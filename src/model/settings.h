#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

// Charges one resource as others, such as a slice of a GPU as its memory.
struct ResourceTransformation {
  std::string input;
  bool replaces = false;
  std::string multiplied_by = {};
  std::map<std::string, double> outputs = {};  // for each unit of the input; a core is a unit
};

// How a pod's requests become its charge on a queue.
struct ChargingSettings {
  std::vector<std::string> excluded_prefixes = {};
  std::vector<ResourceTransformation> transformations = {};
  bool ignores_uncovered = false;  // a resource that the queue gives no quota for is then free

  Resources charge_for(const Resources& requests) const;
};

// Between the accounts of one queue.
struct UsageSharingSettings {
  Duration half_life = std::chrono::hours(1);
  // An admission counts at once as if it had run this long, and usage is saved this often.
  Duration interval = std::chrono::minutes(5);
  std::map<std::string, double> weights = {};  // by resource; 1 for any other
};

// For admitted work whose pods do not become ready.
struct ReadinessSettings {
  std::optional<Duration> timeout = std::chrono::minutes(30);
  std::optional<Duration> recovery_timeout = std::chrono::minutes(30);
  Duration base_backoff = std::chrono::minutes(1);
  Duration max_backoff = std::chrono::hours(1);
  std::optional<int> max_retries = {};
  bool keeps_place = false;

  Duration next_backoff(Duration last) const {
    return std::min(std::max(2 * last, base_backoff), max_backoff);
  }
};

// For work that has waited long.
struct ReservationSettings {
  static constexpr int kMaxDepth = 64;

  std::optional<Duration> after = std::chrono::minutes(10);
  Duration timeout = std::chrono::hours(1);
  int depth = 2;
  bool defragments = false;
};

struct VolcanoSettings {
  // What a queue takes back from others: nothing, what it deserves, or its share by weight too.
  enum class Reclaim { Never, Deserved, Weighted };

  Reclaim reclaim = Reclaim::Deserved;
  bool preempts = false;    // by priority
  bool controllers = true;  // of Jobs, JobFlows and Commands
  std::optional<Duration> waiting_time = {};
};

struct YuniKornSettings {
  std::string ns = {};     // of its ConfigMaps; any, in the simulator
  bool takes_all = false;  // the pods that name no scheduler
  bool unique_ids = false;
  std::vector<std::string> trusted_users = {};  // who create pods for others
  bool knows_users = true;                      // as the webhook stamps them
};

// An HTTP server. A kubeconfig can name it instead, along with certificates or a token.
struct RemoteEndpoint {
  std::string url = {};
  std::string kubeconfig = {};

  bool is_set() const { return !url.empty() || !kubeconfig.empty(); }
};

struct TelemetrySettings {
  RemoteEndpoint prometheus = {};
  std::vector<std::string> custom_metrics = {};  // read from that API even if there is a Prometheus
  std::map<std::string, std::string> queries = {};
  std::vector<std::string> node_labels = {"node", "Hostname", "hostname", "instance"};
  Duration interval = std::chrono::seconds(5);
  Duration lifetime = std::chrono::minutes(1);
  Duration move_interval = std::chrono::seconds(10);
  // Whose policies may label nodes, or apply to the whole cluster.
  std::vector<std::string> trusted_namespaces = {"kube-system"};
};

struct ExtenderSettings {
  RemoteEndpoint remote;
  std::string filter_verb = {};
  std::string prioritize_verb = {};
  int weight = 1;
  Duration timeout = std::chrono::seconds(5);
  bool takes_names = false;
  bool is_ignorable = false;
  std::vector<std::string> resources = {};          // it is asked only about pods that name one
  std::vector<std::string> ignored_resources = {};  // of those, which no node offers
};

// A server of Cluster Autoscaler's externalgrpc protocol.
struct GrpcProviderSettings {
  std::string address;
  // Files. With none of them there is no TLS.
  std::string authority = {};
  std::string certificate = {};
  std::string key = {};
  Duration timeout = std::chrono::seconds(5);
};

struct AutoscalingSettings {
  bool is_on = false;
  bool has_other_autoscaler = false;
  bool models_pod_by_pod = false;  // as Cluster Autoscaler buys; only for comparisons
  Duration idle_time = std::chrono::minutes(10);
  double min_utilization = 0.5;
  Duration boot_time = std::chrono::minutes(3);  // of a group that states none, until it is seen
  Duration provision_time = std::chrono::minutes(15);
  int64_t max_nodes = kMaxAmount;
  Amount max_gpus = kMaxAmount;

  Duration interval = std::chrono::seconds(10);  // at which providers are read
  std::string management_kubeconfig = {};        // by default, Cluster API is in this cluster
  std::string management_namespace = {};
  std::string cluster_name = {};
  std::vector<GrpcProviderSettings> grpc_providers = {};
  std::string provisioning_class = {};
};

// On a manager of other clusters.
struct MultiKueueSettings {
  bool is_on = false;
  std::string origin = "multikueue";  // marks its copies, and so tells managers apart
  Duration lost_timeout = std::chrono::minutes(15);
  std::string ns = {};  // of the Secrets that hold the workers' kubeconfigs
};

// The part of a cluster that is Muster's, while another scheduler keeps the rest.
struct ManagedScope {
  std::vector<std::string> namespaces = {};  // with none, all of it is
  std::vector<std::string> queues = {};      // the roots of its trees

  bool is_on() const { return !namespaces.empty(); }
  // What has no namespace is covered.
  bool covers(std::string_view ns) const {
    return !is_on() || ns.empty() || std::ranges::count(namespaces, ns) > 0;
  }
  bool has_tree(std::string_view root) const {
    return !is_on() || std::ranges::count(queues, root) > 0;
  }
};

// The policy, which is the same live and simulated.
struct Settings {
  bool is_own_scheduler_name(std::string_view name) const {
    return name == scheduler_name || std::ranges::count(other_names, name) > 0;
  }

  std::string scheduler_name = "muster";
  std::vector<std::string> other_names = {};
  std::string scorer = "mix";
  // How long a gang may stay partly placed before it is released.
  Duration gang_timeout = std::chrono::minutes(5);
  // How long a node may be not ready before the members of gangs on it are replaced.
  Duration node_failure_timeout = std::chrono::seconds(30);
  // How long room is held for members that do not come.
  Duration hold_timeout = std::chrono::minutes(15);
  bool fair_sharing = false;
  // Whether a queue may be left with a smaller share than the one that evicts its work.
  bool fair_overshoot = true;
  Duration minimum_run_time = {};
  std::optional<Amount> max_evicted = {};  // accelerators in an hour, for all causes together
  ChargingSettings charging = {};
  UsageSharingSettings usage_sharing = {};
  ReadinessSettings readiness = {};
  ReservationSettings reservations = {};
  AutoscalingSettings autoscaling = {};
  MultiKueueSettings multikueue = {};

  ManagedScope scope = {};
  std::string own_namespace = {};  // where its brake is; any, in the simulator

  bool queue_required = false;
  // Where work without a queue's label may be given one, or required to have one.
  Selector managed_namespaces = {{"kubernetes.io/metadata.name", Operator::NotIn, {"kube-system"}}};
  // Whether queued work keeps the scheduler that it names, and is handed its nodes.
  bool hand_over = false;
  // Whether the API server runs the admission plugin of that name, where no dry run can show it.
  bool extended_resource_toleration = false;
  std::vector<std::string> job_kinds = {};  // an administrator's descriptions, as JSON
  std::string fraction_class = {};  // whose DRA driver shares GPUs; by default a vGPU plugin does
  bool is_simulated = false;        // as only the simulator can
  TelemetrySettings telemetry = {};
  std::vector<ExtenderSettings> extenders = {};
  std::optional<Duration> force_delete_after = {};
  VolcanoSettings volcano = {};
  YuniKornSettings yunikorn = {};
};

}  // namespace muster
