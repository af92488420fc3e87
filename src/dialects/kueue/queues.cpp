#include "dialects/kueue/queues.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/overloaded.h"

namespace muster::dialects {
namespace {

// Returns whether more than the object's status has changed.
template <typename Type>
bool store(std::map<std::string, Type>& objects, const Type& object) {
  const auto [entry, added] = objects.try_emplace(object.metadata.key(), object);
  const Type& known = entry->second;
  const bool changed = added || known.spec != object.spec || known.error != object.error ||
                       known.metadata.deleting != object.metadata.deleting ||
                       known.metadata.uid != object.metadata.uid ||
                       known.ignored_fields != object.ignored_fields;
  entry->second = object;
  return changed;
}

}  // namespace

void KueueQueues::set(const Object& object) {
  const std::string& name = metadata_of(object).name;
  is_dirty_ |= std::visit(
      Overloaded{
          [&](const ClusterQueue& queue) { return store(cluster_queues, queue); },
          [&](const Cohort& cohort) { return store(cohorts, cohort); },
          [&](const LocalQueue& queue) { return store(local_queues, queue); },
          [&](const ResourceFlavor& flavor) {
            flavors[name] = flavor;
            return true;
          },
          [&](const AdmissionCheck& check) {
            checks[name] = check;
            return true;
          },
          [&](const ElasticQuota& quota) {
            const ElasticQuota known = std::exchange(elastic_quotas_[quota.metadata.key()], quota);
            return known.metadata.uid != quota.metadata.uid || known.metadata.name.empty() ||
                   known.min != quota.min || known.max != quota.max || known.error != quota.error;
          },
          [&](const TopologyObject&) { return topologies_.insert(name).second; },
          [&](const Namespace& ns) {
            return std::exchange(namespaces_[name], ns.labels) != ns.labels;
          },
          [&](const WorkloadPriorityClass& priority) {
            priorities[name] = priority;
            return false;
          },
          [](const auto& /*other*/) { return false; },
      },
      object);
}

void KueueQueues::remove(const Object& object) {
  const std::string key = metadata_of(object).key();
  const size_t removed =
      std::visit(Overloaded{
                     [&](const ClusterQueue&) { return cluster_queues.erase(key); },
                     [&](const Cohort&) { return cohorts.erase(key); },
                     [&](const LocalQueue&) { return local_queues.erase(key); },
                     [&](const ResourceFlavor&) { return flavors.erase(key); },
                     [&](const AdmissionCheck&) { return checks.erase(key); },
                     [&](const ElasticQuota&) { return elastic_quotas_.erase(key); },
                     [&](const TopologyObject&) { return topologies_.erase(key); },
                     [&](const Namespace&) { return namespaces_.erase(key); },
                     [&](const WorkloadPriorityClass&) { return priorities.erase(key); },
                     [](const auto& /*other*/) { return size_t{0}; },
                 },
                 object);
  is_dirty_ |= removed > 0;
}

bool KueueQueues::recompute() {
  if (!std::exchange(is_dirty_, false)) return false;
  rerouted_ = true;
  ++revision_;
  add_elastic_quota_queues();
  find_scope_splits();
  find_inactive_queues();
  QueueForest forest = build_tree();
  return std::exchange(forest_, std::move(forest)) != forest_;
}

std::vector<std::string> KueueQueues::take_rerouted() {
  std::vector<std::string> keys;
  if (!std::exchange(rerouted_, false)) return keys;
  std::map<std::string, QueueRoute> before = std::exchange(routes_, {});
  for (const auto& [key, queue] : local_queues) {
    const QueueRoute& now = routes_[key] = route(queue.metadata.ns, queue.metadata.name);
    const auto known = before.extract(key);
    if (!known || known.mapped() != now) keys.push_back(key);
  }
  for (const auto& [key, gone] : before) keys.push_back(key);
  return keys;
}

std::optional<std::vector<std::string>> KueueQueues::ancestry(std::string cohort) const {
  std::vector<std::string> ancestors;
  while (!cohort.empty()) {
    if (ancestors.size() == kMaxDepth) return std::nullopt;
    const auto known = cohorts.find(ancestors.emplace_back(std::move(cohort)));
    cohort = known == cohorts.end() ? "" : known->second.spec.cohort;
  }
  return ancestors;
}

void KueueQueues::find_inactive_queues() {
  inactive_.clear();
  for (const auto& [name, cohort] : cohorts) {
    if (!cohort.error.empty()) inactive_[cohort_name(name)] = {"Invalid", cohort.error};
    if (ancestry(name)) continue;
    inactive_[cohort_name(name)] = {
        "CohortCycle", fmt::format("the parents of the cohort {} form a cycle, or are over {} deep",
                                   name, kMaxDepth)};
  }
  for (const auto& [name, queue] : cluster_queues) {
    if (std::optional<InactiveReason> inactive_reason = find_inactive_reason(queue))
      inactive_[name] = std::move(*inactive_reason);
  }
}

std::optional<InactiveReason> KueueQueues::find_inactive_reason(const ClusterQueue& queue) const {
  if (queue.metadata.deleting) return InactiveReason{"Terminating", "it is being deleted"};
  if (!queue.error.empty()) return InactiveReason{"Invalid", queue.error};
  if (!ancestry(queue.spec.quota.cohort))
    return *inactive_reason(cohort_name(queue.spec.quota.cohort));
  if (std::optional<InactiveReason> cut = check_scope(queue)) return cut;
  if (queue.spec.stop != StopPolicy::None) return InactiveReason{"Stopped", "it is stopped"};
  const std::optional<InactiveReason> missing = check_references(queue.spec);
  return missing ? missing : check_dispatching(queue.spec);
}

// Dispatching is decided before a flavor is chosen, and dispatched work needs no local nodes.
std::optional<InactiveReason> KueueQueues::check_dispatching(const ClusterQueue::Spec& spec) const {
  const auto dispatches = [&](const AdmissionCheckRule& rule) {
    return multikueue_config_of(rule.check);
  };
  const auto rule = std::ranges::find_if(spec.checks, dispatches);
  if (rule == spec.checks.end()) return std::nullopt;
  if (std::ranges::count_if(spec.checks, dispatches) > 1)
    return InactiveReason{"MultipleMultiKueueAdmissionChecks",
                          "more than one of its checks dispatches"};
  const auto is_covered = [&](const FlavorQuota& flavor_quota) {
    return std::ranges::count(rule->flavors, flavor_quota.flavor) > 0;
  };
  if (!rule->flavors.empty() && !std::ranges::all_of(spec.quota.quotas, is_covered)) {
    return InactiveReason{
        "MultiKueueAdmissionCheckAppliedPerFlavor",
        fmt::format("the admission check {} must apply to every flavor", rule->check)};
  }
  if (std::ranges::any_of(spec.checks, [&](const AdmissionCheckRule& other) {
        return checks.at(other.check).provisioning_config.has_value();
      }))
    return InactiveReason{"MultiKueueWithProvisioningRequest",
                          "it both dispatches and asks for nodes"};
  return std::nullopt;
}

std::optional<InactiveReason> KueueQueues::check_references(const ClusterQueue::Spec& spec) const {
  for (const FlavorQuota& flavor_quota : spec.quota.quotas) {
    const auto flavor = flavors.find(flavor_quota.flavor);
    if (flavor == flavors.end()) {
      return InactiveReason{"FlavorNotFound",
                            fmt::format("the flavor {} does not exist", flavor_quota.flavor)};
    }
    if (const std::string& error = flavor->second.error; !error.empty()) {
      return InactiveReason{"FlavorNotFound", fmt::format("the flavor {} cannot be read: {}",
                                                          flavor_quota.flavor, error)};
    }
    const std::string& topology = flavor->second.flavor.topology;
    if (!topology.empty() && !topologies_.contains(topology)) {
      return InactiveReason{"TopologyNotFound",
                            fmt::format("the Topology {} of the flavor {} does not exist", topology,
                                        flavor_quota.flavor)};
    }
  }
  for (const AdmissionCheckRule& rule : spec.checks) {
    const auto check = checks.find(rule.check);
    if (check == checks.end()) {
      return InactiveReason{"AdmissionCheckNotFound",
                            fmt::format("the admission check {} does not exist", rule.check)};
    }
    if (!check->second.active) {
      return InactiveReason{"AdmissionCheckInactive",
                            fmt::format("the admission check {} is not active", rule.check)};
    }
  }
  return std::nullopt;
}

const InactiveReason* KueueQueues::inactive_reason(const std::string& queue) const {
  const auto inactive_reason = inactive_.find(queue);
  return inactive_reason == inactive_.end() ? nullptr : &inactive_reason->second;
}

const std::string* KueueQueues::provisioning_config_of(const std::string& check) const {
  const auto known = checks.find(check);
  const bool is_ours =
      settings_.autoscaling.is_on && known != checks.end() && known->second.provisioning_config;
  return is_ours ? &*known->second.provisioning_config : nullptr;
}

const std::string* KueueQueues::multikueue_config_of(const std::string& check) const {
  const auto known = checks.find(check);
  const bool is_ours =
      settings_.multikueue.is_on && known != checks.end() && known->second.multikueue_config;
  return is_ours ? &*known->second.multikueue_config : nullptr;
}

const AdmissionCheckState* KueueQueues::dispatch_check(const KueueWorkload& workload) const {
  const auto check = std::ranges::find_if(
      workload.status.checks,
      [&](const AdmissionCheckState& one) { return multikueue_config_of(one.name); });
  return check == workload.status.checks.end() ? nullptr : &*check;
}

Labels KueueQueues::labels_of(const std::string& ns) const {
  const auto known = namespaces_.find(ns);
  Labels labels = known == namespaces_.end() ? Labels{} : known->second;
  labels.set(kNamespaceNameLabel, ns);
  return labels;
}

QueueRoute KueueQueues::route(const std::string& ns, const std::string& local_queue) const {
  QueueRoute route;
  const auto refuse = [&](std::string message, Blocker::Kind kind = Blocker::Kind::Misconfigured) {
    route.blocker = {kind, std::move(message)};
    return route;
  };
  const auto local = local_queues.find(ns + '/' + local_queue);
  if (local == local_queues.end())
    return refuse(fmt::format("its LocalQueue {} does not exist", local_queue));
  if (!local->second.error.empty()) {
    return refuse(
        fmt::format("its LocalQueue {} is inactive: {}", local_queue, local->second.error));
  }
  const std::string& name = route.cluster_queue = local->second.spec.cluster_queue;
  route.local_stop = local->second.spec.stop;
  const auto cluster = cluster_queues.find(name);
  if (cluster == cluster_queues.end())
    return refuse(fmt::format("its ClusterQueue {} does not exist", name));
  const ClusterQueue::Spec& spec = cluster->second.spec;
  route.cluster_stop = spec.stop;
  route.checks = spec.checks;
  route.dispatches = std::ranges::any_of(spec.checks, [&](const AdmissionCheckRule& rule) {
    return multikueue_config_of(rule.check);
  });
  if (const InactiveReason* inactive = inactive_reason(name)) {
    return refuse(
        fmt::format("its ClusterQueue {} is inactive: {}", name, inactive->message),
        inactive->reason == "Stopped" ? Blocker::Kind::Held : Blocker::Kind::Misconfigured);
  }
  if (!spec.namespaces || !matches(*spec.namespaces, labels_of(ns))) {
    return refuse(fmt::format("its ClusterQueue {} does not select the namespace {}", name, ns));
  }
  if (route.local_stop == StopPolicy::None) return route;
  return refuse(fmt::format("its LocalQueue {} is stopped", local_queue), Blocker::Kind::Held);
}

UnlabelledPolicy KueueQueues::unlabelled_policy(const std::string& ns) const {
  const bool has_default =
      !local_queues.empty() && local_queues.contains(fmt::format("{}/{}", ns, kDefaultQueue));
  if ((!has_default && !settings_.queue_required) ||
      !matches(settings_.managed_namespaces, labels_of(ns))) {
    return UnlabelledPolicy::Unmanaged;
  }
  return has_default ? UnlabelledPolicy::DefaultQueue : UnlabelledPolicy::QueueRequired;
}

}  // namespace muster::dialects
