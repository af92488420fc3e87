#include "clients/extenders/extenders.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "clients/http/client.h"
#include "clients/http/remote.h"
#include "dialects/json_edits.h"

namespace muster::clients {
namespace {

using dialects::ExtenderNodes;

constexpr int kCallers = 4;
constexpr Duration kNodesLifetime = std::chrono::seconds(15);
constexpr size_t kMostReasons = 8;
constexpr size_t kLongestReason = 120;
// One point of an extender's score weighs what it does in kube-scheduler, where a preference weighs
// up to 100.
constexpr int kPenaltyPerPoint = 10;

uint8_t add_reason(const std::string& words, NodeVerdicts& verdicts) {
  const std::string reason = "ruled out by an extender: " + kube::shortened(words, kLongestReason);
  const size_t index = std::ranges::find(verdicts.reasons, reason) - verdicts.reasons.begin();
  if (index == kMostReasons) return kMostReasons - 1;
  if (index == verdicts.reasons.size()) verdicts.reasons.push_back(reason);
  return static_cast<uint8_t>(index);
}

}  // namespace

Extenders::Extenders(http::ApiServer cluster, std::vector<ExtenderSettings> extenders)
    : cluster_(std::move(cluster)), extenders_(std::move(extenders)) {
  for (const ExtenderSettings& extender : extenders_)
    servers_.push_back(server_at(extender.remote));
  for (int count = 0; count < kCallers; ++count)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

void Extenders::ask(Question question) {
  const std::scoped_lock lock(mutex_);
  questions_.push_back(std::move(question));
  has_question_.notify_one();
}

void Extenders::work(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (has_question_.wait(lock, stop, [&] { return !questions_.empty(); }) &&
         !stop.stop_requested()) {
    const Question question = std::move(questions_.front());
    questions_.pop_front();
    lock.unlock();
    question.on_answer(call_all(question));
    lock.lock();
  }
}

// A node that joined after the list was made has not been checked by any extender.
NodeVerdicts Extenders::call_all(const Question& question) {
  const auto is_needed = [&](size_t index) { return !extenders_[index].is_ignorable; };
  try {
    const std::string pod = pod_of(question);
    ExtenderNodes nodes = list_nodes();
    NodeVerdicts verdicts{.reasons = {"not yet judged by an extender"}, .others = {.reason = 0}};
    for (const auto& [name, json] : nodes) verdicts.nodes.try_emplace(name);
    for (const size_t index : question.extenders) {
      try {
        call(index, pod, nodes, verdicts);
      } catch (const std::runtime_error&) {
        if (is_needed(index)) throw;
      }
    }
    return verdicts;
  } catch (const std::runtime_error& error) {
    if (std::ranges::none_of(question.extenders, is_needed)) return {};
    return {.reasons = {"not judged, as an extender failed: " +
                        kube::shortened(error.what(), kLongestReason)},
            .others = {.reason = 0}};
  }
}

// As in kube-scheduler, a failure to prioritize costs only the scores.
void Extenders::call(size_t index, const std::string& pod, ExtenderNodes& nodes,
                     NodeVerdicts& verdicts) const {
  const ExtenderSettings& extender = extenders_[index];
  http::Client client(servers_[index], /*retries=*/0);
  formats::JsonParser parser;
  const auto post = [&](const std::string& verb) {
    const kube::Response response = client.call(
        {"POST", '/' + verb, dialects::encode_extender_request(pod, nodes, extender.takes_names),
         kube::kJson, extender.timeout});
    if (!response.ok())
      throw std::runtime_error(response.status == 0 ? "it gave no answer"
                                                    : fmt::format("HTTP {}", response.status));
    return parser.parse(response.body);
  };
  if (!extender.filter_verb.empty() && !nodes.empty()) {
    const formats::Value result = post(extender.filter_verb);
    std::map<std::string, std::string> failed = dialects::decode_failed_nodes(result);
    const ExtenderNodes passed = dialects::decode_extender_nodes(result);
    std::erase_if(nodes, [&](const auto& node) {
      if (passed.contains(node.first)) return false;
      verdicts.nodes[node.first].reason =
          add_reason(failed.try_emplace(node.first, "it says no more").first->second, verdicts);
      return true;
    });
  }
  if (extender.prioritize_verb.empty() || nodes.empty()) return;
  try {
    std::map<std::string, int> scores = dialects::decode_priorities(post(extender.prioritize_verb));
    for (const auto& [name, json] : nodes)
      verdicts.nodes[name].penalty +=
          kPenaltyPerPoint * extender.weight * (dialects::kBestExtenderScore - scores[name]);
  } catch (const std::runtime_error&) {
    return;
  }
}

std::string Extenders::pod_of(const Question& question) const {
  const dialects::ObjectMeta& name = question.pod;
  if (!name.uid.empty())
    return http::Client(cluster_).require(
        {.path = fmt::format("/api/v1/namespaces/{}/pods/{}", kube::escape(name.ns),
                             kube::escape(name.name))});
  boost::json::value pod =
      dialects::copy_of(formats::JsonParser().parse(question.source ? *question.source : "{}"));
  dialects::mapping_at(pod, {"metadata"})["namespace"] = name.ns;
  dialects::mapping_at(pod, {"metadata"})["name"] = name.name.empty() ? "template" : name.name;
  return boost::json::serialize(pod);
}

ExtenderNodes Extenders::list_nodes() {
  const std::scoped_lock lock(listing_);
  if (std::chrono::steady_clock::now() < nodes_expire_) return nodes_;
  const bool only_names = std::ranges::all_of(extenders_, &ExtenderSettings::takes_names);
  formats::JsonParser parser;
  ExtenderNodes nodes;
  for (const formats::Value& node : parser
                                        .parse(http::Client(cluster_).require(
                                            {.path = "/api/v1/nodes?resourceVersion=0"}))["items"]
                                        .items())
    nodes[node["metadata"]["name"].text()] = only_names ? "" : node.json();
  nodes_expire_ = std::chrono::steady_clock::now() + kNodesLifetime;
  return nodes_ = std::move(nodes);
}

}  // namespace muster::clients
