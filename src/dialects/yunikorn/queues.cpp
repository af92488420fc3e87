#include "dialects/yunikorn/queues.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

namespace muster::cache {
namespace {

namespace yunikorn = dialects::yunikorn;
using dialects::User;
using yunikorn::parent_of;
using yunikorn::PlacementRule;

std::string annotation(const Labels& annotations, std::string_view name) {
  const std::string* value = annotations.find(fmt::format("yunikorn.apache.org/{}", name));
  return value ? *value : "";
}

std::string application_id(const YuniKornQueues::Request& request, bool is_unique) {
  constexpr std::string_view kOwnId = "-uniqueautogen";
  const std::string& id = request.annotations.group;
  const dialects::ObjectMeta& object = request.object;
  if (id.ends_with(kOwnId)) return id.substr(0, id.size() - kOwnId.size() + 1) + object.uid;
  if (!id.empty()) return id;
  return is_unique ? object.ns.substr(0, 26) + '-' + object.uid
                   : fmt::format("yunikorn-{}-autogen", object.ns).substr(0, 63);
}

// Throws InputError.
void size_by_namespace(const Labels& annotations, yunikorn::QueueSettings& queue_settings) {
  formats::JsonParser parser;
  for (const std::string_view resource : {kCpu, kMemory}) {
    const std::string text = annotation(annotations, fmt::format("namespace.max.{}", resource));
    if (const auto most = parse_amount(resource, text))
      queue_settings.max[std::string(resource)] = *most;
  }
  if (const std::string text = annotation(annotations, "namespace.quota"); !text.empty())
    queue_settings.max = yunikorn::decode_amounts(parser.parse(text));
  if (const std::string text = annotation(annotations, "namespace.guaranteed"); !text.empty())
    queue_settings.guaranteed = yunikorn::decode_amounts(parser.parse(text));
  if (int most = 0;
      absl::SimpleAtoi(annotation(annotations, "namespace.maxApps"), &most) && most > 0)
    queue_settings.max_applications = most;
}

// A limit that names the user is the only one for them. Otherwise that for all users holds, and
// that of the first of their groups that has one.
void add_limits(const std::string& path, const yunikorn::YuniKornQueue& queue,
                QueuePlacement& placement) {
  const auto add = [&](const std::string& whose, auto list, const std::string& name) {
    const auto limit = std::ranges::find_if(queue.limits, [&](const yunikorn::UserLimit& one) {
      return std::ranges::count(one.principals.*list, name) > 0;
    });
    if (limit == queue.limits.end()) return false;
    placement.limits.all.push_back(
        {fmt::format("{} in {}", whose, path), limit->max, limit->max_applications});
    return true;
  };
  const User& user = placement.user;
  if (queue.limits.empty() || add("the user " + user.name, &yunikorn::Principals::users, user.name))
    return;
  add("the user " + user.name, &yunikorn::Principals::users, "*");
  for (const std::string& group : user.groups) {
    if (add("the group " + group, &yunikorn::Principals::groups, group)) return;
  }
  add("the rest of the groups", &yunikorn::Principals::groups, "*");
}

}  // namespace

bool YuniKornQueues::is_read(const dialects::ObjectMeta& map) const {
  return settings_.ns.empty() || map.ns == settings_.ns;
}

bool YuniKornQueues::set(const yunikorn::YuniKornConfigMap& map) {
  if (!is_read(map.metadata)) return false;
  if (!map.config && map.error.empty()) return remove(map.metadata);
  Source& known = sources_[map.metadata.name];
  known.error = map.error;
  if (known.config && (!map.config || map.config->text == known.config->text)) return false;
  known.config = map.config;
  forget_created();
  return true;
}

bool YuniKornQueues::remove(const dialects::ObjectMeta& map) {
  if (!is_read(map) || sources_.erase(map.name) == 0) return false;
  forget_created();
  return true;
}

// "yunikorn-configs" sorts before "yunikorn-defaults".
const YuniKornQueues::Source* YuniKornQueues::source() const {
  return sources_.empty() ? nullptr : &sources_.begin()->second;
}

const yunikorn::YuniKornConfig& YuniKornQueues::config() const {
  return source() && source()->config ? *source()->config : yunikorn::default_config();
}

// The path that the rule gives, which it may create if need be; empty for none.
std::string YuniKornQueues::apply(const PlacementRule& rule, const Request& request,
                                  const User& user) const {
  if (!rule.applies_to(user)) return {};
  std::string name = rule.value;
  if (rule.source == PlacementRule::Source::Provided) name = request.annotations.queue;
  if (rule.source == PlacementRule::Source::User) name = user.name;
  if (rule.source == PlacementRule::Source::Tag) {
    name = rule.value == "namespace" ? request.object.ns : "";
    if (rule.value == "namespace.parentqueue")
      name = annotation(request.namespace_annotations, "parentqueue");
  }
  if (name.empty()) return {};
  absl::AsciiStrToLower(&name);
  if (rule.source == PlacementRule::Source::User ||
      (!name.starts_with("root.") && name != "root")) {
    const std::string parent = rule.parent ? apply(*rule.parent, request, user) : "root";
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
    if (names.size() > yunikorn::kMaxDepth || !std::ranges::all_of(names, yunikorn::is_queue_name))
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

// Only a leaf has annotations. Throws InputError.
void YuniKornQueues::create(const std::string& path, const Labels* annotations) {
  if (queues_.contains(path)) return;
  create(parent_of(path), nullptr);
  const yunikorn::YuniKornQueue& above = queues_.at(parent_of(path));
  yunikorn::YuniKornQueue queue{.is_parent = !annotations,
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
    const yunikorn::YuniKornQueue& queue = queues_.at(at);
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

QueuePlacement YuniKornQueues::place(const Request& request) {
  QueuePlacement placement{.system = dialects::QueueAnnotations::System::YuniKorn,
                           .limits = {.application = request.object.ns + '/' +
                                                     application_id(request, settings_.unique_ids)},
                           .user = settings_.knows_users ? request.annotations.user : User{}};
  const auto refuse = [&](std::string message) {
    placement.blocker = {Blocker::Kind::Misconfigured, std::move(message)};
    return placement;
  };
  if (source() && !source()->config) return refuse("its queues cannot be read: " + source()->error);
  if (queues_.empty()) {
    queues_ = config().queues;
    has_grown_ = true;
  }
  std::string path;
  std::string first_fault;
  const auto takes = [&](const PlacementRule& rule) {
    path = apply(rule, request, placement.user);
    const std::string fault = path.empty() ? "" : rejection_reason(path, placement.user);
    if (first_fault.empty() && !fault.empty())
      first_fault = fmt::format("the queue {} {}", path, fault);
    return !path.empty() && fault.empty();
  };
  if (std::ranges::none_of(config().rules, takes) &&
      !takes({PlacementRule::Source::Fixed, "root.default"}))
    return refuse(first_fault.empty() ? "no placement rule gives it a queue that exists"
                                      : first_fault);
  try {
    create(path, &request.namespace_annotations);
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
    const yunikorn::QueueSettings& queue_settings = queue.settings;
    const auto above = queues_.find(parent_of(path));
    const bool is_ranked = above != queues_.end() && above->second.settings.by_priority;
    QueueShare& share = shares.emplace_back(
        QueueShare{{.name = std::string(kPrefix) + path,
                    .parent = above == queues_.end() ? "" : std::string(kPrefix) + above->first,
                    .weight = queue_settings.weight,
                    .priority = is_ranked ? queue_settings.priority_offset : 0,
                    .adds_priority = is_ranked && !queue_settings.has_priority_fence,
                    .fenced = queue_settings.has_preemption_fence,
                    .shielded = queue_settings.is_preemption_disabled},
                   {},
                   queue_settings.guaranteed,
                   queue_settings.max,
                   !queue.is_parent});
    bool is_guaranteed = false;
    for (std::string at = path; !at.empty(); at = parent_of(at))
      is_guaranteed |= !queues_.at(at).settings.guaranteed.empty();
    share.queue.preemption.by_pod_priority = false;
    if (!is_guaranteed || !config().preempts) continue;
    share.queue.preemption = {.borrowers = PreemptionPolicy::Scope::NoHigher,
                              .by_pod_priority = false,
                              .for_fairness = false,
                              .delay = queue_settings.preemption_delay};
  }
  if (!shares.empty()) add_share_tree(std::move(shares), forest);
}

}  // namespace muster::cache
