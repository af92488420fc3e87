#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "dialects/core/pod.h"
#include "engine/engine.h"

namespace muster::cache {

// A question to the site's extenders, for those of a workload's pods that ask for the same.
struct ExtenderCall {
  std::string key;
  std::vector<size_t> extenders = {};
  dialects::ObjectMeta pod = {};                   // has no uid if it is yet to be made
  std::shared_ptr<const std::string> source = {};  // of its template, in that case
};

// Until its first answer an inquiry rules out every node, so only its own workload waits.
class ExtenderCalls {
 public:
  ExtenderCalls(engine::Engine& engine, const Settings& settings)
      : engine_(engine), settings_(settings) {}

  // Adds the advice to the shape. It is asked for, again and again, for as long as the result is
  // held, which is null if no extender is concerned.
  std::shared_ptr<const ExtenderCall> add_pod(const dialects::Pod& pod, WorkloadId workload,
                                              bool waits, PodShape& shape);
  // A standby asks nothing, but must still drop those that are over.
  std::vector<ExtenderCall> take_due(bool asks, Time now);
  void record_result(const std::string& name, const NodeVerdicts& verdicts, Time now);

 private:
  engine::Engine& engine_;
  const Settings& settings_;
  std::map<std::string, std::shared_ptr<ExtenderCall>> open_;
  TimerQueue<std::string> timers_;
  std::deque<std::string> answered_;
  size_t unanswered_ = 0;
};

}  // namespace muster::cache
