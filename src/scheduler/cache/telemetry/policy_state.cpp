#include "scheduler/cache/telemetry/policy_state.h"

#include <algorithm>

#include <fmt/ranges.h>

#include "dialects/names.h"

namespace muster::cache {
namespace {

using dialects::MetricRule;

// A pod that is placed on a node puts that node behind the next in rank, until the node's value
// changes.
constexpr int32_t kPenaltyPerRank = 2;
constexpr int32_t kCrowding = 3;
// Outweighs every other preference, so a node with this penalty is used last.
constexpr int32_t kLastResort = 1'000'000;
constexpr const char* kViolating = "violating";

// Rules nodes out. The nodes that one rule excludes share a reason, which gives the range of their
// values.
class NodeExclusions {
 public:
  NodeExclusions(const dialects::TelemetryPolicy& policy, NodeVerdicts& verdicts)
      : policy_(policy), verdicts_(verdicts) {}

  void add(const std::string& node, const MetricRule& rule, std::optional<double> value) {
    NodeVerdicts::Verdict& verdict =
        verdicts_.nodes.try_emplace(node, verdicts_.others).first->second;
    if (policy_.spec.falls_back) {
      verdict.penalty += kLastResort;
      return;
    }
    const auto [entry, added] = ranges_.try_emplace(
        {&rule, value.has_value()}, Range{ranges_.size(), value.value_or(0), value.value_or(0)});
    entry->second.low = std::min(entry->second.low, value.value_or(0));
    entry->second.high = std::max(entry->second.high, value.value_or(0));
    verdict.reason = static_cast<uint8_t>(entry->second.index);
  }

  void explain() {
    verdicts_.reasons.resize(ranges_.size());
    for (const auto& [key, range] : ranges_) {
      const std::string values = fmt::format(
          "{:g}{}", range.low, range.low == range.high ? "" : fmt::format(" to {:g}", range.high));
      verdicts_.reasons[range.index] =
          fmt::format("ruled out by the policy {}, {}", policy_.metadata.name,
                      key.second ? fmt::format("as {} at {}", key.first->text(), values)
                                 : fmt::format("as {} is unknown", key.first->metric));
    }
  }

 private:
  struct Range {
    size_t index;
    double low;
    double high;
  };

  const dialects::TelemetryPolicy& policy_;
  NodeVerdicts& verdicts_;
  std::map<std::pair<const MetricRule*, bool>, Range> ranges_;
};

// Ranks each node by the mean value of its cards. A node without a value comes last.
void rank_nodes(const MetricRule& rule, const MetricCache& metric_cache, NodeVerdicts& verdicts) {
  std::vector<std::pair<double, const std::string*>> order;
  for (const auto& [node, samples] : metric_cache.values(rule.metric)) {
    double mean = 0;
    for (const auto& [value, card] : samples) mean += value / static_cast<double>(samples.size());
    order.emplace_back(rule.test == MetricRule::Test::GreaterThan ? -mean : mean, &node);
  }
  if (order.empty() || rule.test == MetricRule::Test::Equals) return;
  std::ranges::sort(order);
  verdicts.nodes.reserve(order.size());
  int32_t rank = 0;
  for (size_t index = 0; index < order.size(); ++index) {
    if (index == 0 || order[index].first != order[index - 1].first)
      rank = static_cast<int32_t>(index) + 1;
    verdicts.nodes[*order[index].second] = {.penalty = kPenaltyPerRank * rank,
                                            .reading = order[index].first};
  }
  verdicts.others.penalty = kPenaltyPerRank * static_cast<int32_t>(order.size() + 1);
  verdicts.penalty_per_new_pod = kCrowding;
}

using NodeLabels = std::map<std::string, std::string>;

NodeLabels node_labels_of(const std::string& policy, const NodeLabels& ordered, bool must_leave) {
  NodeLabels labels;
  for (const auto& [key, value] : ordered)
    labels[fmt::format("{}{}/{}", dialects::kLabelingPrefix, policy, key)] = value;
  if (must_leave && dialects::is_label_value(policy)) labels[policy] = kViolating;
  return labels;
}

}  // namespace

bool PolicyState::set(const dialects::TelemetryPolicy& policy, bool is_trusted) {
  is_trusted_ = is_trusted;
  if (policy.spec == policy_.spec && policy.error == policy_.error &&
      policy.metadata.uid == policy_.metadata.uid && !status_.compliance.empty()) {
    policy_.metadata = policy.metadata;
    policy_.status = policy.status;
    return false;
  }
  violations_.clear();
  policy_ = policy;
  return true;
}

std::set<std::string> PolicyState::metrics() const {
  std::set<std::string> metrics;
  for (const auto* strategy : {&policy_.spec.dont_schedule, &policy_.spec.schedule_on_metric,
                               &policy_.spec.deschedule, &policy_.spec.labeling}) {
    for (const MetricRule& rule : strategy->rules) metrics.insert(rule.metric);
  }
  return metrics;
}

NodeVerdicts PolicyState::evaluate(const Context& context, std::set<std::string>& relabelled) {
  const dialects::TelemetryPolicy::Spec& spec = policy_.spec;
  const RuleEvaluator avoid(spec.dont_schedule, context.metric_cache, context.ledger);
  const RuleEvaluator leave(spec.deschedule, context.metric_cache, context.ledger);
  const RuleEvaluator label(spec.labeling, context.metric_cache, context.ledger);
  NodeVerdicts verdicts;
  if (!spec.schedule_on_metric.rules.empty())
    rank_nodes(spec.schedule_on_metric.rules[0], context.metric_cache, verdicts);
  NodeExclusions exclusions(policy_, verdicts);
  next_deadline_ = kNever;
  int measured = 0;
  int violating = 0;
  for (engine::NodeId id = 0; id < context.ledger.node_limit(); ++id) {
    if (!context.ledger.exists(id)) continue;
    const Node& node = context.ledger.node(id);
    const RuleEvaluator::Result avoided = avoid.evaluate(id);
    const RuleEvaluator::Result left = leave.evaluate(id);
    const RuleEvaluator::Result labelled = label.evaluate(id);
    const Violation* violation = sync_violation(node.name, left, context.now);
    measured += left.has_no_data ? 0 : 1;
    violating += avoided.violated || violation || labelled.violated ? 1 : 0;
    if (avoided.violated) {
      exclusions.add(node.name, *avoided.violated, avoided.value);
    } else if (violation) {
      exclusions.add(node.name, *violation->rule, violation->value);
    } else if (const MetricRule* unknown = avoided.unknown ? avoided.unknown : left.unknown;
               unknown && spec.unknown_fails) {
      exclusions.add(node.name, *unknown, std::nullopt);
    }
    auto wanted = node_labels_of(policy_.metadata.name,
                                 labelled.violated ? label.labels_for(node.name) : NodeLabels(),
                                 left.violated != nullptr);
    if (is_trusted_ &&
        relabel(node, std::move(wanted), left.has_no_data || labelled.has_no_data, context))
      relabelled.insert(node.name);
  }
  const auto is_gone = [&](const auto& entry) {
    const engine::NodeId id = context.ledger.find_node(entry.first);
    return id == engine::kNone || !context.ledger.exists(id);
  };
  std::erase_if(violations_, is_gone);
  std::erase_if(labels_, is_gone);
  exclusions.explain();
  choose_nodes_to_drain(measured, context.now);
  update_status(context.metric_cache, violating);
  return verdicts;
}

// A value that dips under the threshold restarts the wait before a drain, but the violation stands
// until `clear_after` has passed.
const PolicyState::Violation* PolicyState::sync_violation(const std::string& node,
                                                          const RuleEvaluator::Result& result,
                                                          Time now) {
  if (result.violated) {
    Violation& violation = violations_[node];
    violation = {result.violated, result.value, std::min(violation.since, now)};
    return &violation;
  }
  const auto known = violations_.find(node);
  if (known == violations_.end()) return nullptr;
  known->second.since = kNever;
  known->second.expires = std::min(known->second.expires, now + policy_.spec.clear_after);
  if (known->second.expires <= now) {
    violations_.erase(known);
    return nullptr;
  }
  next_deadline_ = std::min(next_deadline_, known->second.expires);
  return &known->second;
}

// Without metric values the node's labels stay as they are, even if another process has set them.
bool PolicyState::relabel(const Node& node, std::map<std::string, std::string> wanted,
                          bool has_no_data, const Context& context) {
  if (const auto written = context.written.find(node.name);
      has_no_data && written != context.written.end()) {
    for (const std::string& key : written->second) {
      const bool is_own =
          key == policy_.metadata.name ||
          key.starts_with(fmt::format("{}{}/", dialects::kLabelingPrefix, policy_.metadata.name));
      if (const std::string* value = node.labels.find(key); value && is_own)
        wanted.try_emplace(key, *value);
    }
  }
  if (wanted.empty() && !labels_.contains(node.name)) return false;
  HeldLabels& held = labels_[node.name];
  bool has_changed = false;
  for (auto& [key, label] : held)
    label.expires = std::min(label.expires, context.now + policy_.spec.clear_after);
  for (auto& [key, value] : wanted) {
    has_changed |= !held.contains(key) || held[key].value != value;
    held[key] = {std::move(value)};
  }
  has_changed |= std::erase_if(held, [&](const auto& entry) {
                   return entry.second.expires <= context.now;
                 }) > 0;
  for (const auto& [key, label] : held) next_deadline_ = std::min(next_deadline_, label.expires);
  if (held.empty()) labels_.erase(node.name);
  return has_changed;
}

// When most nodes violate the policy, the rule or the metric is more likely to be wrong than the
// nodes, so none is drained.
void PolicyState::choose_nodes_to_drain(int measured, Time now) {
  nodes_to_drain_.clear();
  const auto violating = std::ranges::count_if(
      violations_, [](const auto& entry) { return entry.second.since != kNever; });
  alert_ = 2 * violating > measured && violating > 1
               ? fmt::format("deschedule holds for {} of {} nodes, so no pod is moved", violating,
                             measured)
               : "";
  for (const auto& [node, violation] : violations_) {
    if (violation.since == kNever || !alert_.empty()) continue;
    if (violation.since + policy_.spec.move_after > now) {
      next_deadline_ = std::min(next_deadline_, violation.since + policy_.spec.move_after);
    } else {
      nodes_to_drain_[node] =
          fmt::format("{} violates the policy {} with {} at {:g}", node, policy_.metadata.name,
                      violation.rule->text(), violation.value);
    }
  }
}

void PolicyState::update_status(const MetricCache& metric_cache, int violating) {
  std::vector<std::string> clauses;
  if (!policy_.error.empty()) clauses.push_back(policy_.error);
  if (!is_trusted_ && (policy_.spec.is_cluster_wide || !policy_.spec.labeling.rules.empty()))
    clauses.emplace_back(
        "only a policy in one of telemetry.trustedNamespaces labels nodes or applies to the whole "
        "cluster");
  for (const std::string& metric : metrics()) {
    if (const std::string error = metric_cache.error(metric); !error.empty())
      clauses.push_back(fmt::format("{}: {}", metric, error));
  }
  const char* compliance = violating > 0 ? "Violated" : "Compliant";
  if (!clauses.empty()) compliance = "Degraded";
  if (!alert_.empty()) clauses.insert(clauses.begin(), alert_);
  clauses.push_back(fmt::format("nodes in violation: {}", violating));
  status_ = {alert_.empty() ? compliance : "Halted", fmt::format("{}", fmt::join(clauses, "; "))};
}

}  // namespace muster::cache
