#include "service/http/extender_routes.h"

#include <algorithm>

#include "dialects/telemetry/extender.h"

namespace muster::service {
namespace {

using dialects::ExtenderNodes;

std::string filter_nodes(const engine::Ledger& ledger, const NodeRules& rules,
                         const ExtenderNodes& nodes, bool only_names) {
  std::map<std::string, std::string> failed;
  for (const auto& [name, json] : nodes) {
    const engine::NodeId id = ledger.find_node(name);
    if (const std::string* reason = id == engine::kNone ? nullptr : ledger.veto_reason(rules, id))
      failed[name] = *reason;
  }
  return dialects::encode_filter_result(nodes, failed, only_names);
}

// The nodes with the lowest penalty score 10, those with the next lowest 9, and so on.
std::string prioritize_nodes(const engine::Ledger& ledger, const NodeRules& rules,
                             const ExtenderNodes& nodes) {
  std::map<int32_t, std::vector<std::string>> by_penalty;
  for (const auto& [name, json] : nodes) {
    const engine::NodeId id = ledger.find_node(name);
    by_penalty[id == engine::kNone ? INT32_MAX : ledger.penalty(rules, id)].push_back(name);
  }
  std::map<std::string, int> scores;
  int score = dialects::kBestExtenderScore;
  for (const auto& [penalty, names] : by_penalty) {
    for (const std::string& name : names) scores[name] = score;
    score = std::max(0, score - 1);
  }
  return dialects::encode_priorities(scores);
}

}  // namespace

ExtenderAnswer read_extender_call(bool filters, std::string_view body) {
  formats::JsonParser parser;
  const formats::Value request = parser.parse(body);
  return [filters, pod = dialects::decode_pod(request["Pod"]),
          nodes = dialects::decode_extender_nodes(request),
          only_names = !request["Nodes"]](loop::Scheduler& scheduler) {
    const NodeRules rules{.verdict_names = scheduler.telemetry().policies_for(pod)};
    const engine::Ledger& ledger = scheduler.engine().ledger();
    return filters ? filter_nodes(ledger, rules, nodes, only_names)
                   : prioritize_nodes(ledger, rules, nodes);
  };
}

}  // namespace muster::service
