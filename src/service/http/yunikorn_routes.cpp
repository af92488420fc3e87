#include "service/http/yunikorn_routes.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <boost/json/serialize.hpp>

#include "dialects/fields.h"
#include "dialects/json_edits.h"
#include "scheduler/status/quota_totals.h"

namespace muster::service {
namespace {

namespace json = boost::json;
namespace yunikorn = dialects::yunikorn;
using cache::PodRecord;
using dialects::QueuePlacement;

// Sums are kept as `Amounts`, since a whole cluster can exceed what `Resources` holds.
template <typename Entries>
void add(Amounts& sum, const Entries& more, int sign = 1) {
  for (const auto& [resource, amount] : more) sum[resource] += sign * amount;
}

template <typename Entries>
json::object encode(const Entries& amounts) {
  json::object encoded;
  for (const auto& [resource, amount] : amounts)
    encoded[resource == kCpu ? "vcore" : resource] = amount;
  return encoded;
}

int64_t nanoseconds(Time time) { return std::chrono::nanoseconds(time.time_since_epoch()).count(); }

// The pods that share an application id. Only pods that have not ended count as used or pending.
struct YuniKornApplication {
  std::string id;
  std::string queue;
  const dialects::QueuePlacement* queue_placement = nullptr;
  std::vector<const dialects::Pod*> pods = {};
  Amounts used = {};
  Amounts pending = {};
  bool has_failed = false;

  std::string state() const {
    if (!used.empty()) return "Running";
    if (queue_placement->blocker) return "Rejected";
    if (!pending.empty()) return "Accepted";
    return has_failed ? "Failed" : "Completed";
  }

  bool is_in(const std::string& wanted) const {
    const bool is_active = state() == "Running" || state() == "Accepted";
    return wanted == "active" ? is_active : dialects::equals_ignoring_case(wanted, state());
  }
};

// Answers the routes from one pass over the cache. A method returns null if there is no such
// object.
class YuniKornRoutes {
 public:
  YuniKornRoutes(const cache::CacheView& cache, const engine::Engine& engine)
      : cache_(cache),
        ledger_(engine.ledger()),
        quota_(engine.quotas()),
        queues_(cache.queue_sources().yunikorn().all()) {
    for (const auto& [workload_key, entry] : cache.workloads()) {
      if (!entry.queue_placement ||
          entry.queue_placement->system != dialects::QueueAnnotations::System::YuniKorn)
        continue;
      for (const auto& [id, record] : entry.pods) add_pod(*entry.queue_placement, record->pod);
    }
  }

  json::value partitions() const {
    Amounts capacity;
    size_t nodes = 0;
    for (engine::NodeId id = 0; id < ledger_.node_limit(); ++id) {
      add(capacity, ledger_.node(id).allocatable);
      nodes += static_cast<size_t>(ledger_.exists(id));
    }
    std::map<std::string, int> states;
    for (const auto& [key, application] : applications_) ++states[application.state()];
    json::object counts(states.begin(), states.end());
    counts["total"] = applications_.size();
    const json::object partition = {
        {"clusterId", "muster"},
        {"name", "default"},
        {"state", "Active"},
        {"capacity",
         {{"capacity", encode(capacity)}, {"usedCapacity", encode(allocated_in("root"))}}},
        {"totalNodes", nodes},
        {"applications", std::move(counts)}};
    return json::array(1, partition);
  }

  json::value queue(const std::string& path, bool with_children) const {
    if (!queues_.contains(path)) return nullptr;
    const yunikorn::YuniKornQueue& own = queues_.at(path);
    const QueueCounts counts = counts_in(path);
    const Amounts allocated = allocated_in(path);
    Amounts headroom = own.settings.max;
    for (auto& [resource, left] : headroom)
      left -= allocated.contains(resource) ? allocated.at(resource) : 0;
    json::array children;
    json::array names;
    for (auto next = queues_.upper_bound(path + '.');
         next != queues_.end() && next->first.starts_with(path + '.'); ++next) {
      if (yunikorn::parent_of(next->first) != path) continue;
      names.emplace_back(next->first);
      if (with_children) children.push_back(queue(next->first, true));
    }
    return {{"queuename", path},
            {"status", "Active"},
            {"partition", "default"},
            {"maxResource", encode(own.settings.max)},
            {"guaranteedResource", encode(own.settings.guaranteed)},
            {"allocatedResource", encode(allocated)},
            {"pendingResource", encode(counts.pending)},
            {"headroom", encode(headroom)},
            {"isLeaf", !own.is_parent},
            {"isManaged", own.is_managed},
            {"properties", dialects::mapping_of(own.settings.properties)},
            {"parent", yunikorn::parent_of(path)},
            {"runningApps", counts.running_applications},
            {"maxRunningApps", own.settings.max_applications.value_or(0)},
            {"childNames", std::move(names)},
            {"children", std::move(children)}};
  }

  // An empty path matches every queue.
  json::value applications(const std::string& path, const std::string& state) const {
    if (!path.empty() && !queues_.contains(path)) return nullptr;
    json::array list;
    for (const auto& [key, one] : applications_) {
      if ((path.empty() || one.queue == path) && one.is_in(state)) list.push_back(describe(one));
    }
    return list;
  }

  json::value application(const std::string& path, const std::string& id) const {
    for (const auto& [key, one] : applications_) {
      if ((path.empty() || one.queue == path) && one.id == id) return describe(one);
    }
    return nullptr;
  }

  json::value nodes() const {
    json::array list;
    for (engine::NodeId id = 0; id < ledger_.node_limit(); ++id) {
      if (ledger_.exists(id)) list.push_back(node(ledger_.node(id).name));
    }
    return list;
  }

  json::value node(const std::string& name) const {
    const engine::NodeId id = ledger_.find_node(name);
    if (id == engine::kNone || !ledger_.exists(id)) return nullptr;
    const Node& spec = ledger_.node(id);
    Amounts allocated;
    Amounts occupied;
    json::array allocations;
    for (const engine::SlotId slot : ledger_.slots_on(id)) {
      const PodRecord* record = cache_.pod(ledger_.slot(slot).pod);
      const auto owner = record ? owners_.find(&record->pod) : owners_.end();
      add(owner == owners_.end() ? occupied : allocated, ledger_.slot(slot).shape().requests);
      if (owner != owners_.end()) allocations.push_back(describe(record->pod, *owner->second));
    }
    Amounts available;
    add(available, spec.allocatable);
    add(available, allocated, -1);
    add(available, occupied, -1);
    return {{"nodeID", name},
            {"hostName", name},
            {"attributes", dialects::mapping_of(spec.labels)},
            {"capacity", encode(spec.allocatable)},
            {"allocated", encode(allocated)},
            {"occupied", encode(occupied)},
            {"available", encode(available)},
            {"allocations", std::move(allocations)},
            {"schedulable", std::ranges::count(spec.taints, kCordonTaint, &Taint::key) == 0}};
  }

 private:
  // Of a queue and all below it.
  struct QueueCounts {
    Amounts bound;
    Amounts pending;
    int running_applications = 0;
  };

  void add_pod(const QueuePlacement& queue_placement, const dialects::Pod& pod) {
    const std::string& key = queue_placement.limits.application;
    const std::string queue = queue_placement.queue.substr(queue_placement.queue.find('/') + 1);
    YuniKornApplication& own =
        applications_
            .try_emplace(
                key, YuniKornApplication{key.substr(key.find('/') + 1), queue, &queue_placement})
            .first->second;
    own.pods.push_back(&pod);
    own.has_failed |= pod.phase == dialects::Phase::Failed;
    owners_[&pod] = &own;
    if (pod.ended()) return;
    const bool is_first_bound = pod.bound() && own.used.empty();
    add(pod.bound() ? own.used : own.pending, pod.spec.shape->requests);
    for (std::string path = queue; !path.empty(); path = yunikorn::parent_of(path)) {
      QueueCounts& counts = counts_[path];
      add(pod.bound() ? counts.bound : counts.pending, pod.spec.shape->requests);
      counts.running_applications += static_cast<int>(is_first_bound);
    }
  }

  QueueCounts counts_in(const std::string& path) const {
    return counts_.contains(path) ? counts_.at(path) : QueueCounts{};
  }

  // The quota that the engine has charged, so that the headroom is what admission goes by. That
  // includes the capacity held for a gang's coming pods. The requests of bound pods stand in for
  // what the engine does not charge: `pods`, and everything on a standby, which never decides.
  Amounts allocated_in(const std::string& path) const {
    Amounts allocated = quota_.by_resource(std::string(yunikorn::YuniKornQueues::kPrefix) + path);
    allocated.merge(counts_in(path).bound);
    return allocated;
  }

  static json::value describe(const dialects::Pod& pod, const YuniKornApplication& application) {
    const std::string* group = pod.spec.labels.find(dialects::kTaskGroupLabel);
    return {{"allocationKey", pod.metadata.uid},
            {"allocationTags",
             {{"kubernetes.io/meta/namespace", pod.metadata.ns},
              {"kubernetes.io/meta/podName", pod.metadata.name}}},
            {"requestTime", nanoseconds(pod.metadata.created)},
            {"resource", encode(pod.spec.shape->requests)},
            {"priority", std::to_string(pod.spec.common->priority.value_or(0))},
            {"nodeId", pod.spec.node},
            {"applicationId", application.id},
            {"taskGroupName", group ? *group : ""}};
  }

  static json::value describe(const YuniKornApplication& one) {
    Time submitted = kNever;
    json::array requests;
    json::array allocations;
    for (const dialects::Pod* pod : one.pods) {
      submitted = std::min(submitted, pod->metadata.created);
      if (!pod->ended()) (pod->bound() ? allocations : requests).push_back(describe(*pod, one));
    }
    const dialects::User& user = one.queue_placement->user;
    return {{"applicationID", one.id},
            {"partition", "default"},
            {"queueName", one.queue},
            {"applicationState", one.state()},
            {"user", user.name},
            {"groups", json::array(user.groups.begin(), user.groups.end())},
            {"usedResource", encode(one.used)},
            {"pendingResource", encode(one.pending)},
            {"submissionTime", nanoseconds(submitted)},
            {"requests", std::move(requests)},
            {"allocations", std::move(allocations)},
            {"rejectedMessage",
             one.queue_placement->blocker ? one.queue_placement->blocker->message : ""}};
  }

  const cache::CacheView& cache_;
  const engine::Ledger& ledger_;
  const status::QuotaTotals quota_;
  const std::map<std::string, yunikorn::YuniKornQueue>& queues_;
  std::map<std::string, YuniKornApplication> applications_;
  std::map<std::string, QueueCounts> counts_;  // by queue path
  absl::flat_hash_map<const dialects::Pod*, const YuniKornApplication*> owners_;
};

json::value answer_in_partition(const YuniKornRoutes& routes, std::span<const std::string> words) {
  std::string path;
  if (words.size() > 1 && words[0] == "queue") {
    path = absl::AsciiStrToLower(words[1]);
    words = words.subspan(2);
    if (words.empty()) return routes.queue(path, false);
  }
  const std::string last = words.size() == 2 ? words[1] : "";
  if (words.size() > 2) return nullptr;
  if (words[0] == "applications") return routes.applications(path, last.empty() ? "active" : last);
  if (words[0] == "application") return routes.application(path, last);
  if (!path.empty()) return nullptr;
  if (words[0] == "node") return routes.node(last);
  if (words[0] == "nodes" && last.empty()) return routes.nodes();
  return words[0] == "queues" && last.empty() ? routes.queue("root", true) : nullptr;
}

}  // namespace

std::optional<std::string> answer_yunikorn_route(std::string_view route,
                                                 const cache::CacheView& cache,
                                                 const engine::Engine& engine) {
  const std::string text(route);
  const std::vector<std::string> words = absl::StrSplit(text, '/', absl::SkipEmpty());
  json::value answer;
  if (words == std::vector<std::string>{"partitions"}) {
    answer = YuniKornRoutes(cache, engine).partitions();
  } else if (words.size() > 2 && words[0] == "partition" && words[1] == "default") {
    answer = answer_in_partition(YuniKornRoutes(cache, engine), std::span(words).subspan(2));
  }
  return answer.is_null() ? std::nullopt : std::optional(json::serialize(answer));
}

}  // namespace muster::service
