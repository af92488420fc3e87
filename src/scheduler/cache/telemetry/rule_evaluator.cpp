#include "scheduler/cache/telemetry/rule_evaluator.h"

#include <bit>

#include <absl/strings/str_replace.h>

namespace muster::cache {
namespace {

using dialects::MetricRule;

std::optional<double> worst_violation(const MetricRule& rule,
                                      const dialects::MetricSamples& samples) {
  std::optional<double> worst;
  for (const auto& [value, card] : samples) {
    if (rule.is_violated_by(value) && (!worst || rule.is_worse(value, *worst))) worst = value;
  }
  return worst;
}

}  // namespace

RuleEvaluator::RuleEvaluator(const dialects::PolicyStrategy& strategy,
                             const MetricCache& metric_cache, const engine::Ledger& ledger)
    : strategy_(strategy), bits_(ledger.node_limit()) {
  uint64_t bit = 1;
  for (const MetricRule& rule : strategy.rules) {
    for (const auto& [name, samples] : *tables_.emplace_back(&metric_cache.values(rule.metric))) {
      const engine::NodeId node = ledger.find_node(name);
      if (node == engine::kNone) continue;
      RuleBits& bits = bits_[node];
      bits.known |= bit;
      const std::optional<double> worst = worst_violation(rule, samples);
      if (worst && bits.violated == 0) bits.value = *worst;
      if (worst) bits.violated |= bit;
    }
    bit <<= 1;
  }
}

RuleEvaluator::Result RuleEvaluator::evaluate(engine::NodeId node) const {
  const auto& [known, violated, value] = bits_[node];
  const uint64_t all = (uint64_t{1} << strategy_.rules.size()) - 1;
  if (violated != 0 && (!strategy_.needs_all || violated == all))
    return {&strategy_.rules[std::countr_zero(violated)], value};
  if (known == all || (strategy_.needs_all && violated != known)) return {};
  return {.unknown = &strategy_.rules[std::countr_one(known)], .has_no_data = known == 0};
}

// If several rules set one label, the rule with the worst value wins.
std::map<std::string, std::string> RuleEvaluator::labels_for(const std::string& node) const {
  std::map<std::string, std::pair<double, std::string>> best;
  for (size_t index = 0; index < tables_.size(); ++index) {
    const MetricRule& rule = strategy_.rules[index];
    const auto samples = tables_[index]->find(node);
    if (samples == tables_[index]->end()) continue;
    for (const auto& [value, card] : samples->second) {
      if (!rule.is_violated_by(value)) continue;
      const std::string mark(dialects::kCardMark);
      for (const auto& [key, text] : rule.labels) {
        if (card < 0 && (key + text).find(mark) != std::string::npos) continue;
        const std::pair entry(value, absl::StrReplaceAll(text, {{mark, std::to_string(card)}}));
        auto& known =
            best.try_emplace(absl::StrReplaceAll(key, {{mark, std::to_string(card)}}), entry)
                .first->second;
        if (rule.is_worse(value, known.first)) known = entry;
      }
    }
  }
  std::map<std::string, std::string> labels;
  for (const auto& [key, entry] : best) labels[key] = entry.second;
  return labels;
}

}  // namespace muster::cache
