#include "dialects/volcano/objects.h"

#include <fmt/format.h>
#include <re2/re2.h>

#include "dialects/core/queue_annotations.h"
#include "dialects/fields.h"
#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {
namespace {

using formats::InputError;
using formats::Value;

constexpr size_t kMaxSteps = 1000;

NodeRules decode_node_groups(const Value& affinity) {
  constexpr int kWeight = 100;
  NodeRules rules;
  for (const auto& [key, op] : {std::pair("nodeGroupAffinity", Operator::In),
                                std::pair("nodeGroupAntiAffinity", Operator::NotIn)}) {
    const auto term = [relation = op](const Value& names) {
      return NodeTerm{{{"volcano.sh/nodegroup-name", relation, names.texts()}}};
    };
    const Value required = affinity[key]["requiredDuringSchedulingIgnoredDuringExecution"];
    const Value preferred = affinity[key]["preferredDuringSchedulingIgnoredDuringExecution"];
    if (!required.items().empty()) rules.required.push_back({term(required)});
    if (!preferred.items().empty()) rules.preferred.push_back({kWeight, term(preferred)});
  }
  return rules;
}

void check_at_most(const Amounts& small, const char* its_name, const Amounts& large,
                   const char* other_name) {
  for (const auto& [resource, amount] : small) {
    if (large.contains(resource) && amount > large.at(resource))
      throw InputError(fmt::format("its {} of {} is above its {}", its_name, resource, other_name));
  }
}

void decode_spec(const Value& fields, VolcanoQueue::Spec& spec) {
  spec.parent = fields["parent"].text();
  spec.weight = std::max(1, decode_int32(fields["weight"], 0, 65535, 1));
  spec.priority = decode_int32(fields["priority"], 0, INT32_MAX, 0);
  spec.capability = decode_amounts(fields["capability"]);
  std::erase_if(spec.capability, [](const auto& entry) {
    return entry.second == 0 && (entry.first == kCpu || entry.first == kMemory);
  });
  spec.deserved = decode_amounts(fields["deserved"]);
  spec.guarantee = decode_amounts(fields["guarantee"]["resource"]);
  spec.reclaimable = fields["reclaimable"].boolean().value_or(true);
  spec.node_rules = decode_node_groups(fields["affinity"]);
  check_at_most(spec.guarantee, "guarantee", spec.deserved, "deserved");
  check_at_most(spec.guarantee, "guarantee", spec.capability, "capability");
  check_at_most(spec.deserved, "deserved", spec.capability, "capability");
}

HyperNode::Member decode_member(const Value& fields) {
  const Value selector = fields["selector"];
  HyperNode::Member member{
      decode_choice<bool>(fields, "type", {{"Node", true}, {"HyperNode", false}}),
      selector["exactMatch"]["name"].text()};
  if (const Value pattern = selector["regexMatch"]["pattern"]) {
    member.pattern = std::make_shared<RE2>(pattern.text(), RE2::Quiet);
    if (!member.pattern->ok()) pattern.reject(member.pattern->error());
  }
  if (selector["labelMatch"]) member.labels = decode_label_selector(selector["labelMatch"]);
  const std::array ways = {!member.name.empty(), member.pattern != nullptr,
                           member.labels.has_value()};
  if (std::ranges::count(ways, true) != 1 || (member.labels && !member.is_node))
    throw InputError("a member needs one of exactMatch, regexMatch and, for nodes, labelMatch");
  return member;
}

}  // namespace

bool HyperNode::Member::matches(const std::string& other, const Labels& its_labels) const {
  if (pattern) return RE2::PartialMatch(other, *pattern);
  return labels ? muster::matches(*labels, its_labels) : name == other;
}

VolcanoQueue decode_queue(const Value& object) {
  VolcanoQueue queue{decode_metadata(object, ResourceScope::Cluster)};
  capture_error(queue.error, [&] {
    const std::string state = object["status"]["state"].text();
    queue.spec.is_closed =
        equals_ignoring_case(state, "Closed") || equals_ignoring_case(state, "Closing");
    decode_spec(object["spec"], queue.spec);
  });
  return queue;
}

HyperNode decode_hyper_node(const Value& object) {
  HyperNode node{decode_metadata(object, ResourceScope::Cluster)};
  capture_error(node.error, [&] {
    const Value spec = object["spec"];
    node.source = spec.json();
    if (!spec["tier"]) throw InputError("tier is missing");
    node.tier = decode_int32(spec["tier"], 0, INT32_MAX, 1);
    node.tier_name = spec["tierName"].text();
    for (const Value& member : spec["members"].items())
      node.members.push_back(decode_member(member));
  });
  return node;
}

VolcanoCommand decode_command(const Value& object) {
  VolcanoCommand command{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(command.error, [&] {
    command.action = object["action"].text();
    command.target = decode_owner(object["target"]);
  });
  return command;
}

JobTemplate decode_job_template(const Value& object) {
  JobTemplate job{decode_metadata(object, ResourceScope::Namespaced), std::string(kVolcano),
                  object.json()};
  capture_error(job.error, [&] { job.scheduler = decode_scheduler(object["spec"]); });
  return job;
}

JobFlow decode_job_flow(const Value& object) {
  JobFlow flow{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(flow.error, [&] {
    const Value spec = object["spec"];
    for (const Value& step : spec["flows"].items()) {
      if (!step["name"]) step.reject("name is missing");
      if (flow.steps.size() == kMaxSteps)
        step.reject(fmt::format("has over {} entries", kMaxSteps));
      flow.steps.push_back({step["name"].text(), step["dependsOn"]["targets"].texts()});
    }
    flow.deletes_jobs = decode_choice<bool>(spec, "jobRetainPolicy",
                                            {{"", false}, {"retain", false}, {"delete", true}});
    const Value status = object["status"];
    for (const std::string& job : status["completedJobs"].texts()) flow.completed.insert(job);
    for (const char* list : {"failedJobs", "terminatedJobs"}) {
      for (const std::string& job : status[list].texts()) flow.failed.insert(job);
    }
  });
  return flow;
}

}  // namespace muster::dialects::volcano
