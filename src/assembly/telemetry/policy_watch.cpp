#include "assembly/telemetry/policy_watch.h"

#include <algorithm>

#include <fmt/ranges.h>

namespace muster::assembly {
namespace {

using dialects::MetricRule;

// A pod that comes to a node puts it behind the next in rank, until its value changes.
constexpr int32_t kPenaltyPerRank = 2;
constexpr int32_t kCrowding = 3;
// Outweighs any other preference, so such a node is the last resort.
constexpr int32_t kLastResort = 1'000'000;
constexpr const char* kViolating = "violating";

// The nodes that one rule rules out share a reason, with the range of their values.
class Bars {
 public:
  Bars(const dialects::TelemetryPolicy& policy, Advice& advice)
      : policy_(policy), advice_(advice) {}

  void add(const std::string& node, const MetricRule& rule, std::optional<double> value) {
    Advice::Standing& standing = advice_.nodes.try_emplace(node, advice_.others).first->second;
    if (policy_.spec.falls_back) {
      standing.penalty += kLastResort;
      return;
    }
    const auto [entry, added] = ranges_.try_emplace(
        {&rule, value.has_value()}, Range{ranges_.size(), value.value_or(0), value.value_or(0)});
    entry->second.low = std::min(entry->second.low, value.value_or(0));
    entry->second.high = std::max(entry->second.high, value.value_or(0));
    standing.reason = static_cast<uint8_t>(entry->second.index);
  }

  void explain() {
    advice_.reasons.resize(ranges_.size());
    for (const auto& [key, range] : ranges_) {
      const std::string values = fmt::format(
          "{:g}{}", range.low, range.low == range.high ? "" : fmt::format(" to {:g}", range.high));
      advice_.reasons[range.index] =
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
  Advice& advice_;
  std::map<std::pair<const MetricRule*, bool>, Range> ranges_;
};

// A node goes by the mean of its cards, and one with no value comes last.
void rank_nodes(const MetricRule& rule, const Gauges& gauges, Advice& advice) {
  std::vector<std::pair<double, const std::string*>> order;
  for (const auto& [node, samples] : gauges.values(rule.metric)) {
    double mean = 0;
    for (const auto& [value, card] : samples) mean += value / static_cast<double>(samples.size());
    order.emplace_back(rule.test == MetricRule::Test::GreaterThan ? -mean : mean, &node);
  }
  if (order.empty() || rule.test == MetricRule::Test::Equals) return;
  std::ranges::sort(order);
  advice.nodes.reserve(order.size());
  int32_t rank = 0;
  for (size_t index = 0; index < order.size(); ++index) {
    if (index == 0 || order[index].first != order[index - 1].first)
      rank = static_cast<int32_t>(index) + 1;
    advice.nodes[*order[index].second] = {.penalty = kPenaltyPerRank * rank,
                                          .reading = order[index].first};
  }
  advice.others.penalty = kPenaltyPerRank * static_cast<int32_t>(order.size() + 1);
  advice.crowding = kCrowding;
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

bool PolicyWatch::set(const dialects::TelemetryPolicy& policy, bool is_trusted) {
  is_trusted_ = is_trusted;
  if (policy.spec == policy_.spec && policy.problem == policy_.problem &&
      policy.metadata.uid == policy_.metadata.uid && !status_.compliance.empty()) {
    policy_.metadata = policy.metadata;
    policy_.status = policy.status;
    return false;
  }
  suspects_.clear();
  policy_ = policy;
  return true;
}

std::set<std::string> PolicyWatch::metrics() const {
  std::set<std::string> metrics;
  for (const auto* strategy :
       {&policy_.spec.avoid, &policy_.spec.rank, &policy_.spec.leave, &policy_.spec.label}) {
    for (const MetricRule& rule : strategy->rules) metrics.insert(rule.metric);
  }
  return metrics;
}

Advice PolicyWatch::review(const Scene& scene, std::set<std::string>& relabelled) {
  const dialects::TelemetryPolicy::Spec& spec = policy_.spec;
  const Examiner avoid(spec.avoid, scene.gauges, scene.ledger);
  const Examiner leave(spec.leave, scene.gauges, scene.ledger);
  const Examiner label(spec.label, scene.gauges, scene.ledger);
  Advice advice;
  if (!spec.rank.rules.empty()) rank_nodes(spec.rank.rules[0], scene.gauges, advice);
  Bars bars(policy_, advice);
  wake_ = kNever;
  int measured = 0;
  int violating = 0;
  for (engine::NodeId id = 0; id < scene.ledger.node_limit(); ++id) {
    if (!scene.ledger.exists(id)) continue;
    const Node& node = scene.ledger.node(id);
    const Examiner::Finding avoided = avoid.examine(id);
    const Examiner::Finding left = leave.examine(id);
    const Examiner::Finding labelled = label.examine(id);
    const Suspect* suspect = follow(node.name, left, scene.now);
    measured += left.is_blind ? 0 : 1;
    violating += avoided.violated || suspect || labelled.violated ? 1 : 0;
    if (avoided.violated) {
      bars.add(node.name, *avoided.violated, avoided.value);
    } else if (suspect) {
      bars.add(node.name, *suspect->rule, suspect->value);
    } else if (const MetricRule* unknown = avoided.unknown ? avoided.unknown : left.unknown;
               unknown && spec.unknown_fails) {
      bars.add(node.name, *unknown, std::nullopt);
    }
    auto wanted = node_labels_of(policy_.metadata.name,
                                 labelled.violated ? label.labels_for(node.name) : NodeLabels(),
                                 left.violated != nullptr);
    if (is_trusted_ && relabel(node, std::move(wanted), left.is_blind || labelled.is_blind, scene))
      relabelled.insert(node.name);
  }
  const auto is_gone = [&](const auto& entry) {
    const engine::NodeId id = scene.ledger.find_node(entry.first);
    return id == engine::kNone || !scene.ledger.exists(id);
  };
  std::erase_if(suspects_, is_gone);
  std::erase_if(labels_, is_gone);
  bars.explain();
  condemn(measured, scene.now);
  report(scene.gauges, violating);
  return advice;
}

// A value that dips under the threshold starts the count afresh, but does not yet clear the node.
const PolicyWatch::Suspect* PolicyWatch::follow(const std::string& node,
                                                const Examiner::Finding& finding, Time now) {
  if (finding.violated) {
    Suspect& suspect = suspects_[node];
    suspect = {finding.violated, finding.value, std::min(suspect.since, now)};
    return &suspect;
  }
  const auto known = suspects_.find(node);
  if (known == suspects_.end()) return nullptr;
  known->second.since = kNever;
  known->second.lapses = std::min(known->second.lapses, now + policy_.spec.clear);
  if (known->second.lapses <= now) {
    suspects_.erase(known);
    return nullptr;
  }
  wake_ = std::min(wake_, known->second.lapses);
  return &known->second;
}

// With no values the labels stay as they are, even if another process has set them.
bool PolicyWatch::relabel(const Node& node, std::map<std::string, std::string> wanted,
                          bool is_blind, const Scene& scene) {
  if (const auto written = scene.written.find(node.name);
      is_blind && written != scene.written.end()) {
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
    label.lapses = std::min(label.lapses, scene.now + policy_.spec.clear);
  for (auto& [key, value] : wanted) {
    has_changed |= !held.contains(key) || held[key].value != value;
    held[key] = {std::move(value)};
  }
  has_changed |=
      std::erase_if(held, [&](const auto& entry) { return entry.second.lapses <= scene.now; }) > 0;
  for (const auto& [key, label] : held) wake_ = std::min(wake_, label.lapses);
  if (held.empty()) labels_.erase(node.name);
  return has_changed;
}

// When most nodes look sick, it is more likely that the rule or the metric is.
void PolicyWatch::condemn(int measured, Time now) {
  condemned_.clear();
  const auto sick = std::ranges::count_if(
      suspects_, [](const auto& entry) { return entry.second.since != kNever; });
  alert_ =
      2 * sick > measured && sick > 1
          ? fmt::format("deschedule holds for {} of {} nodes, so no pod is moved", sick, measured)
          : "";
  for (const auto& [node, suspect] : suspects_) {
    if (suspect.since == kNever || !alert_.empty()) continue;
    if (suspect.since + policy_.spec.hold > now) {
      wake_ = std::min(wake_, suspect.since + policy_.spec.hold);
    } else {
      condemned_[node] = fmt::format("{} violates the policy {} with {} at {:g}", node,
                                     policy_.metadata.name, suspect.rule->text(), suspect.value);
    }
  }
}

void PolicyWatch::report(const Gauges& gauges, int violating) {
  std::vector<std::string> clauses;
  if (!policy_.problem.empty()) clauses.push_back(policy_.problem);
  if (!is_trusted_ && (policy_.spec.is_cluster_wide || !policy_.spec.label.rules.empty()))
    clauses.emplace_back(
        "only a policy in one of telemetry.trustedNamespaces labels nodes or applies to the whole "
        "cluster");
  for (const std::string& metric : metrics()) {
    if (const std::string problem = gauges.problem(metric); !problem.empty())
      clauses.push_back(fmt::format("{}: {}", metric, problem));
  }
  const char* compliance = violating > 0 ? "Violated" : "Compliant";
  if (!clauses.empty()) compliance = "Degraded";
  if (!alert_.empty()) clauses.insert(clauses.begin(), alert_);
  clauses.push_back(fmt::format("nodes in violation: {}", violating));
  status_ = {alert_.empty() ? compliance : "Halted", fmt::format("{}", fmt::join(clauses, "; "))};
}

}  // namespace muster::assembly
