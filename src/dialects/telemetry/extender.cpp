#include "dialects/telemetry/extender.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/ranges.h>

namespace muster::dialects {
namespace {

using formats::Value;

std::string nodes_field(const ExtenderNodes& nodes, bool only_names) {
  std::vector<std::string> items;
  items.reserve(nodes.size());
  for (const auto& [name, node] : nodes)
    items.push_back(only_names ? boost::json::serialize(boost::json::string_view(name)) : node);
  return only_names ? fmt::format(R"("NodeNames":[{}])", fmt::join(items, ","))
                    : fmt::format(R"("Nodes":{{"items":[{}]}})", fmt::join(items, ","));
}

}  // namespace

ExtenderNodes decode_extender_nodes(const Value& message) {
  ExtenderNodes nodes;
  for (const std::string& name : message["NodeNames"].texts()) nodes.try_emplace(name);
  for (const Value& node : message["Nodes"]["items"].items())
    nodes[node["metadata"]["name"].text()] = node.json();
  nodes.erase("");
  return nodes;
}

std::string encode_extender_request(const std::string& pod, const ExtenderNodes& nodes,
                                    bool only_names) {
  return fmt::format(R"({{"Pod":{},{}}})", pod, nodes_field(nodes, only_names));
}

// Failed nodes are reported as unresolvable, because preemption cannot satisfy a policy.
std::string encode_filter_result(ExtenderNodes nodes,
                                 const std::map<std::string, std::string>& failed,
                                 bool only_names) {
  boost::json::object reasons;
  for (const auto& [node, reason] : failed) {
    nodes.erase(node);
    reasons[node] = reason;
  }
  return fmt::format(R"({{{},"FailedAndUnresolvableNodes":{},"Error":""}})",
                     nodes_field(nodes, only_names), boost::json::serialize(reasons));
}

std::map<std::string, std::string> decode_failed_nodes(const Value& result) {
  if (const std::string error = result["Error"].text(); !error.empty())
    throw formats::InputError(error);
  std::map<std::string, std::string> failed;
  for (const char* list : {"FailedNodes", "FailedAndUnresolvableNodes"}) {
    for (const Value& node : result[list].fields()) failed[std::string(node.key())] = node.text();
  }
  return failed;
}

std::string encode_priorities(const std::map<std::string, int>& scores) {
  boost::json::array list;
  for (const auto& [node, score] : scores) list.push_back({{"Host", node}, {"Score", score}});
  return boost::json::serialize(list);
}

std::map<std::string, int> decode_priorities(const Value& list) {
  std::map<std::string, int> scores;
  for (const Value& one : list.items())
    scores[one["Host"].text()] = static_cast<int>(
        std::clamp<int64_t>(one["Score"].integer().value_or(0), 0, kBestExtenderScore));
  return scores;
}

}  // namespace muster::dialects
