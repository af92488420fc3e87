#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "clients/http/api_server.h"
#include "dialects/object_meta.h"
#include "dialects/telemetry/extender.h"
#include "model/node_verdicts.h"
#include "model/settings.h"

namespace muster::clients {

// Calls the site's scheduler extenders about pods, on a few threads of its own.
class Extenders {
 public:
  struct Question {
    std::vector<size_t> extenders;
    dialects::ObjectMeta pod;
    std::shared_ptr<const std::string> source;    // the manifest of a pod that has no uid
    std::function<void(NodeVerdicts)> on_answer;  // runs once, on one of the threads
  };

  Extenders(http::ApiServer cluster, std::vector<ExtenderSettings> extenders);

  // Safe to call from any thread. The caller must bound how many questions are open.
  void ask(Question question);

 private:
  void work(const std::stop_token& stop);
  NodeVerdicts call_all(const Question& question);
  void call(size_t index, const std::string& pod, dialects::ExtenderNodes& nodes,
            NodeVerdicts& verdicts) const;
  std::string pod_of(const Question& question) const;
  dialects::ExtenderNodes list_nodes();

  http::ApiServer cluster_;
  std::vector<ExtenderSettings> extenders_;
  std::vector<http::ApiServer> servers_;
  std::mutex mutex_;
  std::condition_variable_any has_question_;
  std::deque<Question> questions_;
  std::mutex listing_;
  dialects::ExtenderNodes nodes_;
  std::chrono::steady_clock::time_point nodes_expire_;
  std::vector<std::jthread> threads_;
};

}  // namespace muster::clients
