#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

#include "dialects/object.h"
#include "dialects/telemetry/extender.h"
#include "model/advice.h"
#include "model/settings.h"
#include "net/api_server.h"

namespace muster::sources {

// Asks the site's extenders about pods, on a few threads of its own.
class Extenders {
 public:
  struct Question {
    std::vector<size_t> extenders;
    dialects::Metadata pod;
    std::shared_ptr<const std::string> source;  // stands for a pod that has no uid
    std::function<void(Advice)> on_answer;      // runs once, on one of those threads
  };

  Extenders(net::ApiServer cluster, std::vector<Extender> extenders);

  // Safe on any thread. The caller bounds how many are open.
  void ask(Question question);

 private:
  void work(const std::stop_token& stop);
  Advice consult(const Question& question);
  void call(size_t index, const std::string& pod, dialects::ExtenderNodes& nodes,
            Advice& advice) const;
  std::string pod_of(const Question& question) const;
  dialects::ExtenderNodes list_nodes();

  net::ApiServer cluster_;
  std::vector<Extender> extenders_;
  std::vector<net::ApiServer> servers_;
  std::mutex mutex_;
  std::condition_variable_any has_question_;
  std::deque<Question> questions_;
  std::mutex listing_;
  dialects::ExtenderNodes nodes_;
  std::chrono::steady_clock::time_point nodes_expire_;
  std::vector<std::jthread> threads_;
};

}  // namespace muster::sources
