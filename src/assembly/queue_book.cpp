#include "assembly/queue_book.h"

#include <algorithm>

#include <fmt/format.h>

#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using namespace dialects;

// Returns whether more than its status has changed.
template <typename Type>
bool store(std::map<std::string, Type>& objects, const Type& object) {
  const auto [entry, added] = objects.try_emplace(object.metadata.key(), object);
  const Type& known = entry->second;
  const bool changed = added || known.spec != object.spec || known.problem != object.problem ||
                       known.metadata.deleting != object.metadata.deleting ||
                       known.metadata.uid != object.metadata.uid ||
                       known.ignored_fields != object.ignored_fields;
  entry->second = object;
  return changed;
}

}  // namespace

void QueueBook::set(const Object& object) {
  const std::string& name = metadata_of(object).name;
  unsettled_ |= std::visit(
      Overloaded{
          [&](const ClusterQueue& queue) { return store(cluster_queues, queue); },
          [&](const Cohort& cohort) { return store(cohorts, cohort); },
          [&](const LocalQueue& queue) { return store(local_queues, queue); },
          [&](const FlavorObject& flavor) {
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
                   known.min != quota.min || known.max != quota.max ||
                   known.problem != quota.problem;
          },
          [&](const TopologyObject&) { return topologies_.insert(name).second; },
          [&](const Namespace& space) {
            return std::exchange(namespaces_[name], space.labels) != space.labels;
          },
          [&](const WorkloadPriorityClass& priority) {
            priorities[name] = priority;
            return false;
          },
          [](const auto& /*other*/) { return false; },
      },
      object);
}

void QueueBook::remove(const Object& object) {
  const std::string key = metadata_of(object).key();
  const size_t removed =
      std::visit(Overloaded{
                     [&](const ClusterQueue&) { return cluster_queues.erase(key); },
                     [&](const Cohort&) { return cohorts.erase(key); },
                     [&](const LocalQueue&) { return local_queues.erase(key); },
                     [&](const FlavorObject&) { return flavors.erase(key); },
                     [&](const AdmissionCheck&) { return checks.erase(key); },
                     [&](const ElasticQuota&) { return elastic_quotas_.erase(key); },
                     [&](const TopologyObject&) { return topologies_.erase(key); },
                     [&](const Namespace&) { return namespaces_.erase(key); },
                     [&](const WorkloadPriorityClass&) { return priorities.erase(key); },
                     [](const auto& /*other*/) { return size_t{0}; },
                 },
                 object);
  unsettled_ |= removed > 0;
}

bool QueueBook::settle() {
  if (!std::exchange(unsettled_, false)) return false;
  rerouted_ = true;
  ++revision_;
  stand_in_for_elastic_quotas();
  find_cuts();
  find_faults();
  QueueForest forest = plant();
  return std::exchange(forest_, std::move(forest)) != forest_;
}

std::vector<std::string> QueueBook::take_rerouted() {
  std::vector<std::string> keys;
  if (!std::exchange(rerouted_, false)) return keys;
  std::map<std::string, Route> before = std::exchange(routes_, {});
  for (const auto& [key, queue] : local_queues) {
    const Route& now = routes_[key] = route(queue.metadata.space, queue.metadata.name);
    const auto known = before.extract(key);
    if (!known || known.mapped() != now) keys.push_back(key);
  }
  for (const auto& [key, gone] : before) keys.push_back(key);
  return keys;
}

std::optional<std::vector<std::string>> QueueBook::ancestry(std::string cohort) const {
  std::vector<std::string> line;
  while (!cohort.empty()) {
    if (line.size() == kMaxDepth) return std::nullopt;
    const auto known = cohorts.find(line.emplace_back(std::move(cohort)));
    cohort = known == cohorts.end() ? "" : known->second.spec.cohort;
  }
  return line;
}

void QueueBook::find_faults() {
  faults_.clear();
  for (const auto& [name, cohort] : cohorts) {
    if (!cohort.problem.empty()) faults_[cohort_name(name)] = {"Invalid", cohort.problem};
    if (ancestry(name)) continue;
    faults_[cohort_name(name)] = {
        "CohortCycle", fmt::format("the parents of the cohort {} form a cycle, or are over {} deep",
                                   name, kMaxDepth)};
  }
  for (const auto& [name, queue] : cluster_queues) {
    if (std::optional<Fault> fault = find_fault(queue)) faults_[name] = std::move(*fault);
  }
}

std::optional<Fault> QueueBook::find_fault(const ClusterQueue& queue) const {
  if (queue.metadata.deleting) return Fault{"Terminating", "it is being deleted"};
  if (!queue.problem.empty()) return Fault{"Invalid", queue.problem};
  if (!ancestry(queue.spec.quota.cohort)) return *fault_of(cohort_name(queue.spec.quota.cohort));
  if (std::optional<Fault> cut = find_scope_fault(queue)) return cut;
  if (queue.spec.stop != Stop::None) return Fault{"Stopped", "it is stopped"};
  const std::optional<Fault> missing = find_missing(queue.spec);
  return missing ? missing : find_dispatch_fault(queue.spec);
}

// Where work goes must be known before it has a flavor, and it gets no nodes here.
std::optional<Fault> QueueBook::find_dispatch_fault(const ClusterQueue::Spec& spec) const {
  const auto dispatches = [&](const CheckRule& rule) { return dispatching_of(rule.check); };
  const auto rule = std::ranges::find_if(spec.checks, dispatches);
  if (rule == spec.checks.end()) return std::nullopt;
  if (std::ranges::count_if(spec.checks, dispatches) > 1)
    return Fault{"MultipleMultiKueueAdmissionChecks", "more than one of its checks dispatches"};
  const auto is_covered = [&](const Allowance& allowance) {
    return std::ranges::count(rule->flavors, allowance.flavor) > 0;
  };
  if (!rule->flavors.empty() && !std::ranges::all_of(spec.quota.allowances, is_covered)) {
    return Fault{"MultiKueueAdmissionCheckAppliedPerFlavor",
                 fmt::format("the admission check {} must apply to every flavor", rule->check)};
  }
  if (std::ranges::any_of(spec.checks, [&](const CheckRule& other) {
        return checks.at(other.check).provisioning.has_value();
      }))
    return Fault{"MultiKueueWithProvisioningRequest", "it both dispatches and asks for nodes"};
  return std::nullopt;
}

std::optional<Fault> QueueBook::find_missing(const ClusterQueue::Spec& spec) const {
  for (const Allowance& allowance : spec.quota.allowances) {
    const auto flavor = flavors.find(allowance.flavor);
    if (flavor == flavors.end()) {
      return Fault{"FlavorNotFound", fmt::format("the flavor {} does not exist", allowance.flavor)};
    }
    if (const std::string& problem = flavor->second.problem; !problem.empty()) {
      return Fault{"FlavorNotFound",
                   fmt::format("the flavor {} cannot be read: {}", allowance.flavor, problem)};
    }
    const std::string& topology = flavor->second.flavor.topology;
    if (!topology.empty() && !topologies_.contains(topology)) {
      return Fault{"TopologyNotFound",
                   fmt::format("the Topology {} of the flavor {} does not exist", topology,
                               allowance.flavor)};
    }
  }
  for (const CheckRule& rule : spec.checks) {
    const auto check = checks.find(rule.check);
    if (check == checks.end()) {
      return Fault{"AdmissionCheckNotFound",
                   fmt::format("the admission check {} does not exist", rule.check)};
    }
    if (!check->second.active) {
      return Fault{"AdmissionCheckInactive",
                   fmt::format("the admission check {} is not active", rule.check)};
    }
  }
  return std::nullopt;
}

const Fault* QueueBook::fault_of(const std::string& queue) const {
  const auto fault = faults_.find(queue);
  return fault == faults_.end() ? nullptr : &fault->second;
}

const std::string* QueueBook::provisioning_of(const std::string& check) const {
  const auto known = checks.find(check);
  const bool is_ours =
      settings_.autoscaling.is_on && known != checks.end() && known->second.provisioning;
  return is_ours ? &*known->second.provisioning : nullptr;
}

const std::string* QueueBook::dispatching_of(const std::string& check) const {
  const auto known = checks.find(check);
  const bool is_ours =
      settings_.dispatching.is_on && known != checks.end() && known->second.dispatching;
  return is_ours ? &*known->second.dispatching : nullptr;
}

const CheckState* QueueBook::dispatch_check(const WorkloadObject& record) const {
  const auto check = std::ranges::find_if(
      record.status.checks, [&](const CheckState& one) { return dispatching_of(one.name); });
  return check == record.status.checks.end() ? nullptr : &*check;
}

Labels QueueBook::labels_of(const std::string& space) const {
  const auto known = namespaces_.find(space);
  Labels labels = known == namespaces_.end() ? Labels{} : known->second;
  labels.set(kNamespaceNameLabel, space);
  return labels;
}

Route QueueBook::route(const std::string& space, const std::string& local_queue) const {
  Route route;
  const auto refuse = [&](std::string message, Blocker::Kind kind = Blocker::Kind::Misconfigured) {
    route.blocker = {kind, std::move(message)};
    return route;
  };
  const auto local = local_queues.find(space + '/' + local_queue);
  if (local == local_queues.end())
    return refuse(fmt::format("its LocalQueue {} does not exist", local_queue));
  if (!local->second.problem.empty()) {
    return refuse(
        fmt::format("its LocalQueue {} is inactive: {}", local_queue, local->second.problem));
  }
  const std::string& name = route.cluster_queue = local->second.spec.cluster_queue;
  route.local_stop = local->second.spec.stop;
  const auto cluster = cluster_queues.find(name);
  if (cluster == cluster_queues.end())
    return refuse(fmt::format("its ClusterQueue {} does not exist", name));
  const ClusterQueue::Spec& spec = cluster->second.spec;
  route.cluster_stop = spec.stop;
  route.checks = spec.checks;
  route.dispatches = std::ranges::any_of(
      spec.checks, [&](const CheckRule& rule) { return dispatching_of(rule.check); });
  if (const Fault* fault = fault_of(name)) {
    return refuse(fmt::format("its ClusterQueue {} is inactive: {}", name, fault->message),
                  fault->reason == "Stopped" ? Blocker::Kind::Held : Blocker::Kind::Misconfigured);
  }
  if (!spec.namespaces || !matches(*spec.namespaces, labels_of(space))) {
    return refuse(fmt::format("its ClusterQueue {} does not select the namespace {}", name, space));
  }
  if (route.local_stop == Stop::None) return route;
  return refuse(fmt::format("its LocalQueue {} is stopped", local_queue), Blocker::Kind::Held);
}

Unlabelled QueueBook::unlabelled(const std::string& space) const {
  const bool has_default =
      !local_queues.empty() && local_queues.contains(fmt::format("{}/{}", space, kDefaultQueue));
  if ((!has_default && !settings_.queue_required) ||
      !matches(settings_.managed_namespaces, labels_of(space))) {
    return Unlabelled::Free;
  }
  return has_default ? Unlabelled::DefaultQueue : Unlabelled::QueueRequired;
}

}  // namespace muster::assembly
