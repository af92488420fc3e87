#include "dialects/frameworks/framework_job.h"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/frameworks/builders.h"
#include "dialects/frameworks/operator_containers.h"
#include "dialects/frameworks/ray_job.h"
#include "dialects/volcano/job.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

std::optional<int> number_in(const Pod& pod, const std::string& label, int first) {
  if (label.empty()) return 0;
  if (label == kCompletionIndex) return pod.completion_index;
  const std::string* text = pod.spec.labels.find(label);
  int number = 0;
  if (!text || !absl::SimpleAtoi(*text, &number) || number < first) return std::nullopt;
  return number - first;
}

// Returns the number of replicas that start with the gang.
int read_replicas(const RoleRule& rule, const PathContext& context, Role& role) {
  const bool is_elastic = rule.elastic_if.empty() || any_holds(rule.elastic_if, context);
  std::optional<int> least;
  if (is_elastic || rule.is_clamped)
    capture_error(role.error, [&] { least = rule.minimum.read(context); });
  const std::optional<int> most = rule.maximum.read(context, INT32_MAX);
  if (most && least > most) {
    role.error =
        fmt::format("the minimum of {}, {}, is above its maximum, {}", role.name, *least, *most);
  }
  const int64_t limit = rule.is_clamped && most ? INT32_MAX : kMaxWorkloadPods;
  role.replicas = std::max(0, rule.replicas.read(context, limit).value_or(1) - rule.less);
  if (rule.is_clamped)
    role.replicas = std::max(least.value_or(0), std::min(role.replicas, most.value_or(INT32_MAX)));
  return is_elastic && least ? std::min(role.replicas, *least) : role.replicas;
}

void read_counts(const RoleRule& rule, const PathContext& context, Role& role) {
  const int first_replicas = read_replicas(rule, context, role);
  role.size = rule.size.read(context).value_or(1);
  const std::optional<int> completions = rule.completions.read(context, INT32_MAX);
  role.size = std::min(role.size, completions.value_or(role.size));
  if (int64_t{role.replicas} * role.size > kMaxWorkloadPods) {
    throw InputError(fmt::format("{} has over {} pods", role.name, kMaxWorkloadPods));
  }
  role.completions = int64_t{role.replicas} * completions.value_or(role.size);
  role.minimum = first_replicas * role.size;
  // With more completions than pods, a position never finishes, and is empty between two pods.
  const bool takes_turns = completions > role.size;
  role.optional = rule.optional || takes_turns;
  role.starts_later = role.optional || any_holds(rule.later_if, context);
  if (!takes_turns && !any_holds(rule.unindexed_if, context)) role.index_label = rule.index_label;
}

void read_template(const JobKind& kind, const RoleRule& rule, const PathContext& context,
                   Role& role) {
  if (kind.builder != TemplateBuilder::None) return build_template(kind.builder, context, role);
  FieldRef field_ref;
  for (const FieldPath& path : rule.templates) {
    if (!field_ref.value) field_ref = path.find(context);
  }
  if (rule.default_container) {
    read_template_or_default(field_ref.value, *rule.default_container, context, role);
  } else if (field_ref.value) {
    role.pods = decode_pod_template(field_ref.value, role.size);
  } else {
    throw InputError(fmt::format("{} has no template", role.name));
  }
  role.labels_at = role.template_at = std::move(field_ref.keys);
  role.labels_at.insert(role.labels_at.end(), {"metadata", "labels"});
}

Role decode_role(const JobKind& kind, const RoleRule& rule, const PathContext& context) {
  std::string name = rule.name_from.find(context).value.text();
  if (name.empty())
    name = rule.name.empty() ? absl::AsciiStrToLower(context.here.keys.back()) : rule.name;
  Role role{.name = std::move(name),
            .restarts = rule.restarts || kind.succeeded.empty(),
            .labels = rule.labels,
            .replica_label = rule.replica_label,
            .first_replica = rule.first_replica.read(context, INT32_MAX).value_or(0),
            .step_label = rule.step_label};
  if (!rule.name_label.empty()) role.labels.set(rule.name_label, role.name);
  read_counts(rule, context, role);
  read_template(kind, rule, context, role);
  if (!role.has_default_template) add_containers(rule, context, role);
  const std::string level = rule.replica_topology.find(context).value.text();
  if (!level.empty() && role.pods.common->network.topology.slices.empty()) {
    TopologyRequest& topology = role.pods.common.edit().network.topology;
    topology.slices = {{level, std::max(1, role.size)}};
    topology.any_label = true;
  }
  read_exclusive_topology(kind, context, role);
  return role;
}

// A role that waits only for another to be ready inherits that role's dependencies.
std::vector<size_t> decode_dependencies(const Value& list, const std::vector<Role>& earlier) {
  // A version 1 snapshot records only that there are dependencies.
  if (!list.is_array() && list.json() == "true") return {};
  std::set<size_t> follows;
  for (const Value& entry : list.items()) {
    const std::string name = entry["name"].text();
    const auto other = std::ranges::find(earlier, name, &Role::name);
    if (other == earlier.end()) entry.reject(fmt::format("\"{}\" is not listed before it", name));
    follows.insert(other->depends_on.begin(), other->depends_on.end());
    if (equals_ignoring_case(entry["status"].text(), "Complete"))
      follows.insert(other - earlier.begin());
  }
  return {follows.begin(), follows.end()};
}

void decode_state(const JobKind& kind, const PathContext& context, FrameworkJob& framework) {
  const bool can_stop = kind.suspend_if.empty() || any_holds(kind.suspend_if, context);
  framework.suspendable = can_stop && !kind.suspend.empty();
  framework.suspended = std::ranges::any_of(kind.suspend, [&](const FieldPath& field) {
    return field.find(context).value.boolean().value_or(false);
  });
  framework.resizes |= any_holds(kind.resizes_if, context);
  // The object counts as ended only if its pods go away, since otherwise no quota is freed.
  const bool loses_pods =
      kind.ends_if.empty() || any_holds(kind.ends_if, context) ||
      (kind.api->type == "RayJob.ray.io" && deletes_ray_workers(context.top.value));
  if (!loses_pods) return;
  if (any_holds(kind.succeeded, context)) framework.phase = Phase::Succeeded;
  if (any_holds(kind.failed, context)) framework.phase = Phase::Failed;
}

void decode_spec(const JobKind& kind, const JobKinds& others, const PathContext& context,
                 FrameworkJob& framework) {
  const Value& object = context.top.value;
  framework.gangs = kind.gangs.read(context).value_or(1);
  framework.topology = one_domain_of(first_text(kind.topology, context));
  framework.deadline = decode_seconds(kind.deadline.find(context).value);
  if (kind.builder == TemplateBuilder::TrainJob) {
    framework.train_job_json = std::make_shared<std::string>(object.json());
    return;
  }
  std::vector<Role> roles = kind.builder == TemplateBuilder::AppWrapper
                                ? decode_app_wrapper_roles(others, context.top)
                                : decode_roles(kind, context.top);
  check_roles(roles);
  if (int64_t{framework.gangs} * roles.back().count() > kMaxWorkloadPods)
    throw InputError(fmt::format("has over {} pods", kMaxWorkloadPods));
  framework.roles = std::move(roles);
  decode_owner_metadata(object, framework.roles[0].pods.common->timing_options, framework);
  const std::string priority_class = kind.priority_class.find(context).value.text();
  for (Role& role : framework.roles) {
    if (!priority_class.empty()) role.pods.common.edit().priority_class = priority_class;
    if (!role.error.empty()) throw InputError(role.error);
  }
}

}  // namespace

std::optional<int> Role::replica_of(const Pod& pod) const {
  return number_in(pod, replica_label, first_replica);
}

std::optional<int> Role::position_of(const Pod& pod) const {
  const std::optional<int> replica = replica_of(pod);
  const std::optional<int> index = number_in(pod, index_label, 0);
  if (!replica || !index || *index >= size) return std::nullopt;
  return static_cast<int>(std::min(int64_t{*replica} * size + *index, kMaxWorkloadPods));
}

std::optional<int> Role::step_of(const Pod& pod) const {
  return size > 1 && !step_label.empty() ? number_in(pod, step_label, 0) : std::nullopt;
}

int Role::step() const {
  const std::vector<SliceRequest>& slices = pods.common->network.topology.slices;
  const int64_t slice = slices.empty() ? 1 : slices[0].size;
  if (optional) return static_cast<int>(slice);
  const int64_t whole = std::lcm(std::lcm(slice, step_size), depends_on.empty() ? size : count());
  return static_cast<int>(std::clamp<int64_t>(whole, 1, kMaxWorkloadPods));
}

const std::string* FrameworkJob::status_message() const {
  return volcano_job ? &volcano_job->status.message : nullptr;
}

std::vector<size_t> FrameworkJob::roles_of(const Pod& pod) const {
  if (is_driver()) return {pod.metadata.name == metadata.name ? size_t{0} : size_t{1}};
  std::vector<size_t> found;
  std::ptrdiff_t most = 0;
  for (size_t index = 0; index < roles.size(); ++index) {
    const Labels& marks = roles[index].labels;
    const std::ptrdiff_t matched = std::ranges::distance(marks);
    if (matched < most || !std::ranges::includes(pod.spec.labels, marks)) continue;
    if (std::exchange(most, matched) < matched) found.clear();
    found.push_back(index);
  }
  std::ranges::stable_partition(found, [&](size_t index) {
    return roles[index].pods.shape->requests == pod.spec.shape->requests;
  });
  return found;
}

bool FrameworkJob::is_cleanup_pod(const Labels& of_pod) const {
  return metadata.deleting && !roles.empty() && std::ranges::none_of(roles, [&](const Role& role) {
           return std::ranges::includes(of_pod, role.labels);
         });
}

std::vector<std::string> FrameworkJob::implied_resources() const {
  std::set<std::string> implied;
  for (const Role& role : roles)
    implied.insert(role.implied_resources.begin(), role.implied_resources.end());
  std::erase_if(implied, [&](const std::string& resource) {
    return std::ranges::any_of(roles, [&](const Role& role) {
      return role.pods.shape->requests[resource] > 0 &&
             std::ranges::count(role.implied_resources, resource) == 0;
    });
  });
  return {implied.begin(), implied.end()};
}

Pod FrameworkJob::new_pod(const Role& role) const {
  Pod pod{.metadata = {metadata.ns, metadata.name},
          .spec = role.pods,
          .owner = CopyOnWrite(OwnerReference{type(), metadata.name, metadata.uid})};
  for (const auto& [key, value] : role.labels) pod.spec.labels.set(key, value);
  return pod;
}

void FrameworkJob::add_name_label(Pod& pod) const {
  if (!name_label.empty()) pod.spec.labels.set(name_label, metadata.name);
}

std::vector<Role> decode_roles(const JobKind& kind, const FieldRef& object) {
  std::vector<Role> roles;
  for (const RoleRule& rule : kind.roles) {
    const FieldRef top = rule.within.empty() ? object : rule.within.find({object, object});
    std::vector<FieldRef> field_refs = rule.at.find_all({top, top});
    if (field_refs.empty() && rule.is_required)
      throw InputError(fmt::format("has no {}", fmt::join(rule.at.find({top, top}).keys, ".")));
    for (FieldRef& field_ref : field_refs) {
      const PathContext context{std::move(field_ref), top};
      if (roles.size() > kMaxRoles || !(rule.when.empty() || any_holds(rule.when, context)))
        continue;
      Role role = decode_role(kind, rule, context);
      capture_error(role.error, [&] {
        role.depends_on = decode_dependencies(rule.depends_on.find(context).value, roles);
      });
      role.starts_later |= !role.depends_on.empty();
      roles.push_back(std::move(role));
    }
  }
  divide_into_sub_groups(kind.sub_groups, {object, object}, roles);
  return roles;
}

void check_roles(const std::vector<Role>& roles) {
  if (roles.empty()) throw InputError("has no pod template");
  if (roles.size() > kMaxRoles) throw InputError(fmt::format("has over {} roles", kMaxRoles));
  std::set<std::string> names;
  int64_t pods = 0;
  for (const Role& role : roles) {
    if (!names.insert(role.name).second)
      throw InputError(fmt::format("has two roles named {}", role.name));
    pods += role.count();
  }
  if (pods > kMaxWorkloadPods) throw InputError(fmt::format("has over {} pods", kMaxWorkloadPods));
}

FrameworkJob decode_framework(const JobKind& kind, const JobKinds& others, const Value& object) {
  FrameworkJob framework;
  framework.metadata = decode_metadata(object, ResourceScope::Namespaced);
  framework.endpoint.api = kind.api;
  framework.gang_label = kind.gang_label;
  framework.name_label = kind.name_label;
  framework.resizes = kind.resizes;
  framework.resumes_parts = kind.resumes_parts;
  framework.has_fixed_pod_names = kind.has_fixed_pod_names;
  if (kind.builder == TemplateBuilder::Volcano) {
    framework.endpoint.version = kind.versions[0];
    volcano::decode_job(object, framework);
    return framework;
  }
  framework.is_service = kind.succeeded.empty();
  const PathContext context{{object}, {object}};
  bool is_ignored = false;
  capture_error(framework.error, [&] {
    framework.endpoint.version = decode_version(object);
    is_ignored = any_holds(kind.ignored_if, context);
    if (is_ignored) return;
    capture_error(framework.error, [&] { decode_state(kind, context, framework); });
    decode_owner_metadata(object, {}, framework);
    decode_spec(kind, others, context, framework);
  });
  const GangMode by_queue =
      framework.queue_request.queue.empty() ? GangMode::None : GangMode::Whole;
  framework.gang = is_ignored || kind.gang == GangMode::IfQueued ? by_queue : kind.gang;
  if (framework.gang == GangMode::None && framework.group_min_members > 0 && !is_ignored) {
    framework.gang = GangMode::Whole;
    set_minimum(framework.roles, framework.group_min_members);
  }
  return framework;
}

void set_minimum(std::vector<Role>& roles, int minimum) {
  int excess = -minimum;
  for (const Role& role : roles) excess += role.optional ? 0 : role.minimum;
  for (Role& role : roles) {
    if (excess == 0 || role.optional) continue;
    role.own_minimum = excess > 0 ? role.own_minimum.value_or(0) : role.minimum;
  }
  for (const bool later : {true, false}) {
    for (Role& role : roles | std::views::reverse) {
      if (role.starts_later != later || role.optional || excess <= 0) continue;
      const int cut =
          std::min(excess, role.minimum - *role.own_minimum) / role.step() * role.step();
      role.minimum -= cut;
      excess -= cut;
    }
  }
  for (Role& role : roles) {
    const int steps = role.optional ? 0 : (role.step() - 1 - excess) / role.step();
    const int more = std::clamp(steps * role.step(), 0, role.count() - role.minimum);
    role.minimum += more;
    excess += more;
  }
}

FrameworkJob pod_as_framework(const Pod& pod) {
  static const auto api = std::make_shared<ApiResource>("Pod", "", "pods");
  FrameworkJob framework;
  framework.metadata = pod.metadata;
  framework.endpoint = {api, "v1"};
  framework.queue_request = *pod.queue_request;
  framework.timing_options = pod.spec.common->timing_options;
  framework.resizes = true;
  return framework;
}

FrameworkJob driver_as_framework(const Pod& driver) {
  FrameworkJob framework = pod_as_framework(driver);
  framework.deadline = driver.spec.common->deadline;
  framework.phase = driver.ended() ? driver.phase : Phase::Pending;
  const int count = driver.executors->count;
  framework.roles = {{.name = "main", .pods = driver.spec},
                     {.name = "followers",
                      .pods = executor_template(driver),
                      .replicas = count,
                      .minimum = count,
                      .starts_later = true,
                      .optional = true,
                      .is_template_guessed = true}};
  return framework;
}

}  // namespace muster::dialects
