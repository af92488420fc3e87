#include "dialects/yunikorn/queues.h"

#include <algorithm>
#include <variant>
#include <vector>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "dialects/catalog.h"
#include "dialects/queue_share.h"

namespace muster::dialects::yunikorn {
namespace {

std::string annotation(const Labels& annotations, std::string_view name) {
  const std::string* value = annotations.find(fmt::format("yunikorn.apache.org/{}", name));
  return value ? *value : "";
}

std::string application_id(const std::string& id, const ObjectMeta& object, bool is_unique) {
  constexpr std::string_view kOwnId = "-uniqueautogen";
  if (id.ends_with(kOwnId)) return id.substr(0, id.size() - kOwnId.size() + 1) + object.uid;
  if (!id.empty()) return id;
  return is_unique ? object.ns.substr(0, 26) + '-' + object.uid
                   : fmt::format("yunikorn-{}-autogen", object.ns).substr(0, 63);
}

// Applies a namespace's quota annotations to the queue that is created for it. Throws InputError.
void size_by_namespace(const Labels& annotations, QueueSettings& settings) {
  formats::JsonParser parser;
  for (const std::string_view resource : {kCpu, kMemory}) {
    const std::string text = annotation(annotations, fmt::format("namespace.max.{}", resource));
    if (const auto most = parse_amount(resource, text)) settings.max[std::string(resource)] = *most;
  }
  if (const std::string text = annotation(annotations, "namespace.quota"); !text.empty())
    settings.max = yunikorn::decode_amounts(parser.parse(text));
  if (const std::string text = annotation(annotations, "namespace.guaranteed"); !text.empty())
    settings.guaranteed = yunikorn::decode_amounts(parser.parse(text));
  if (int most = 0;
      absl::SimpleAtoi(annotation(annotations, "namespace.maxApps"), &most) && most > 0)
    settings.max_applications = most;
}

// A limit that names the user is the only one that applies. Otherwise the limit for all users
// applies, together with the limit of the first of the user's groups that has one.
void add_limits(const std::string& path, const YuniKornQueue& queue, QueuePlacement& placement) {
  const auto add = [&](const std::string& whose, auto list, const std::string& name) {
    const auto limit = std::ranges::find_if(queue.limits, [&](const UserLimit& one) {
      return std::ranges::count(one.principals.*list, name) > 0;
    });
    if (limit == queue.limits.end()) return false;
    placement.limits.all.push_back(
        {fmt::format("{} in {}", whose, path), limit->max, limit->max_applications});
    return true;
  };
  const User& user = placement.user;
  if (queue.limits.empty() || add("the user " + user.name, &Principals::users, user.name)) return;
  add("the user " + user.name, &Principals::users, "*");
  for (const std::string& group : user.groups) {
    if (add("the group " + group, &Principals::groups, group)) return;
  }
  add("the rest of the groups", &Principals::groups, "*");
}

}  // namespace

bool YuniKornQueues::set(const Object& object, bool exists) {
  const auto* map = std::get_if<YuniKornConfigMap>(&object);
  if (!map || (!settings_.ns.empty() && map->metadata.ns != settings_.ns)) return false;
  const bool has_file = exists && (map->config || !map->error.empty());
  const bool has_changed = has_file ? store(*map) : configs_.erase(map->metadata.name) > 0;
  if (has_changed) queues_.clear();
  return has_changed;
}

bool YuniKornQueues::store(const YuniKornConfigMap& map) {
  StoredConfig& known = configs_[map.metadata.name];
  known.error = map.error;
  if (known.config && (!map.config || map.config->text == known.config->text)) return false;
  known.config = map.config;
  return true;
}

// "yunikorn-configs" sorts before "yunikorn-defaults".
const YuniKornQueues::StoredConfig* YuniKornQueues::current() const {
  return configs_.empty() ? nullptr : &configs_.begin()->second;
}

const YuniKornConfig& YuniKornQueues::config() const {
  return current() && current()->config ? *current()->config : default_config();
}

// The path that the rule gives, or an empty string. The queue exists unless the rule may create it.
std::string YuniKornQueues::apply(const PlacementRule& rule, const RuleInput& input) const {
  if (!rule.applies_to(input.user)) return {};
  std::string name = rule.value;
  if (rule.source == PlacementRule::Source::Provided) name = input.queue;
  if (rule.source == PlacementRule::Source::User) name = input.user.name;
  if (rule.source == PlacementRule::Source::Tag) {
    name = rule.value == "namespace" ? input.ns : "";
    if (rule.value == "namespace.parentqueue")
      name = annotation(input.namespace_annotations, "parentqueue");
  }
  if (name.empty()) return {};
  absl::AsciiStrToLower(&name);
  if (rule.source == PlacementRule::Source::User ||
      (!name.starts_with("root.") && name != "root")) {
    const std::string parent = rule.parent ? apply(*rule.parent, input) : "root";
    if (parent.empty()) return {};
    if (rule.source != PlacementRule::Source::Fixed)
      name = absl::StrReplaceAll(name, {{".", "_dot_"}});
    name = parent + '.' + name;
  }
  return rule.creates || queues_.contains(name) ? name : "";
}

std::string YuniKornQueues::rejection_reason(const std::string& path, const User& user) const {
  auto nearest = queues_.find(path);
  if (nearest != queues_.end() && nearest->second.is_parent) return "has children";
  if (nearest == queues_.end()) {
    const std::vector<std::string> names = absl::StrSplit(path, '.');
    if (names.size() > kMaxDepth || !std::ranges::all_of(names, is_queue_name))
      return "is no name for a queue";
    if (queues_.size() >= kMaxQueues) return fmt::format("would be one over {}", kMaxQueues);
    for (std::string above = path; nearest == queues_.end();)
      nearest = queues_.find(above = parent_of(above));
    if (!nearest->second.is_parent) return "would be under one that runs work";
  }
  for (; nearest != queues_.end(); nearest = queues_.find(parent_of(nearest->first))) {
    if (nearest->second.submitters.include(user)) return {};
  }
  return settings_.knows_users ? "does not admit the user " + user.name
                               : "admits only some users, and without the webhook none is known";
}

// Creates a queue and its missing ancestors, for which `annotations` is null. Throws InputError.
void YuniKornQueues::create(const std::string& path, const Labels* annotations) {
  if (queues_.contains(path)) return;
  create(parent_of(path), nullptr);
  const YuniKornQueue& above = queues_.at(parent_of(path));
  YuniKornQueue queue{.is_parent = !annotations,
                      .settings = above.settings.for_child(),
                      .child_template = above.child_template,
                      .is_managed = false};
  if (annotations) {
    queue.settings = above.child_template.value_or(queue.settings);
    size_by_namespace(*annotations, queue.settings);
  }
  queues_.emplace(path, std::move(queue));
  has_grown_ = true;
}

void YuniKornQueues::add_usage_limits(const std::string& path, QueuePlacement& placement) const {
  for (std::string at = path; !at.empty(); at = parent_of(at)) {
    const YuniKornQueue& queue = queues_.at(at);
    if (queue.settings.max_applications)
      placement.limits.all.push_back(
          {fmt::format("the queue {}{}", kPrefix, at), {}, queue.settings.max_applications});
    add_limits(at, queue, placement);
  }
  if (!queues_.at(path).settings.is_fair) return;
  const std::string user = fmt::format("{} of {}", placement.user.name, path);
  placement.limits.all.push_back({.name = user, .orders_by_share = true});
  placement.limits.all.push_back(
      {.name = placement.limits.application + " of " + user, .orders_by_share = true});
}

// The first rule that gives a usable queue wins, and root.default is the last resort.
YuniKornQueues::RuleResult YuniKornQueues::apply_rules(const RuleInput& input) const {
  RuleResult result;
  const auto succeeds = [&](const PlacementRule& rule) {
    std::string path = apply(rule, input);
    if (path.empty()) return false;
    const std::string reason = rejection_reason(path, input.user);
    if (reason.empty()) {
      result = {std::move(path)};
    } else if (result.error.empty()) {
      result.error = fmt::format("the queue {} {}", path, reason);
    }
    return reason.empty();
  };
  if (std::ranges::none_of(config().rules, succeeds) &&
      !succeeds({PlacementRule::Source::Fixed, "root.default"}) && result.error.empty())
    result.error = "no placement rule gives it a queue that exists";
  return result;
}

std::optional<QueuePlacement> YuniKornQueues::place(const QueueQuery& query,
                                                    const Labels& namespace_annotations) {
  constexpr auto kSystem = QueueAnnotations::System::YuniKorn;
  if (!query.names_our_scheduler || query.group_options || !query.object || !query.annotations ||
      query.annotations->system != kSystem)
    return std::nullopt;
  const QueueAnnotations& asked = *query.annotations;
  const std::string id = application_id(asked.group, *query.object, settings_.unique_ids);
  QueuePlacement placement{.system = kSystem,
                           .limits = {.application = query.ns + '/' + id},
                           .user = settings_.knows_users ? asked.user : User{}};
  const auto refuse = [&](std::string message) {
    placement.blocker = {Blocker::Kind::Misconfigured, std::move(message)};
    return placement;
  };
  if (current() && !current()->config)
    return refuse("its queues cannot be read: " + current()->error);
  if (queues_.empty()) {
    queues_ = config().queues;
    has_grown_ = true;
  }
  const auto [path, rejection] =
      apply_rules({asked.queue, query.ns, namespace_annotations, placement.user});
  if (path.empty()) return refuse(rejection);
  try {
    create(path, &namespace_annotations);
  } catch (const formats::InputError& error) {
    return refuse(fmt::format("the quota of its namespace cannot be read: {}", error.what()));
  }
  placement.queue = std::string(kPrefix) + path;
  placement.has_priority = queues_.at(path).settings.by_priority;
  add_usage_limits(path, placement);
  return placement;
}

void YuniKornQueues::build_tree(QueueForest& forest) const {
  std::vector<QueueShare> shares;
  for (const auto& [path, queue] : queues_) {
    const QueueSettings& settings = queue.settings;
    const auto above = queues_.find(parent_of(path));
    const bool is_ranked = above != queues_.end() && above->second.settings.by_priority;
    QueueShare& share = shares.emplace_back(
        QueueShare{{.name = std::string(kPrefix) + path,
                    .parent = above == queues_.end() ? "" : std::string(kPrefix) + above->first,
                    .weight = settings.weight,
                    .priority = is_ranked ? settings.priority_offset : 0,
                    .adds_priority = is_ranked && !settings.has_priority_fence,
                    .fenced = settings.has_preemption_fence,
                    .shielded = settings.is_preemption_disabled},
                   {},
                   settings.guaranteed,
                   settings.max,
                   !queue.is_parent});
    bool is_guaranteed = false;
    for (std::string at = path; !at.empty(); at = parent_of(at))
      is_guaranteed |= !queues_.at(at).settings.guaranteed.empty();
    share.queue.preemption.by_pod_priority = false;
    if (!is_guaranteed || !config().preempts) continue;
    share.queue.preemption = {.borrowers = PreemptionPolicy::Scope::NoHigher,
                              .by_pod_priority = false,
                              .for_fairness = false,
                              .delay = settings.preemption_delay};
  }
  if (!shares.empty()) add_share_tree(std::move(shares), forest);
}

}  // namespace muster::dialects::yunikorn
