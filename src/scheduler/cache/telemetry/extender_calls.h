#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "dialects/core/pod.h"
#include "engine/engine.h"
#include "model/timer_queue.h"

namespace muster::cache {

// A call to the scheduler extenders, shared by those pods of a workload that request the same
// resources.
struct ExtenderCall {
  std::string key;
  std::vector<size_t> extenders = {};
  dialects::ObjectMeta pod = {};                   // has no uid if the pod is yet to be created
  std::shared_ptr<const std::string> source = {};  // the pod's template, in that case
};

// Schedules the calls to extenders, and hands their results to the engine. A call rules out every
// node until its first result arrives, so only its own workload waits.
class ExtenderCalls {
 public:
  ExtenderCalls(engine::Engine& engine, const Settings& settings)
      : engine_(engine), settings_(settings) {}

  // Makes the shape obey the extenders' verdicts. The call is repeated for as long as the caller
  // holds the returned pointer, which is null if no call is needed.
  std::shared_ptr<const ExtenderCall> add_pod(const dialects::Pod& pod, WorkloadId workload,
                                              bool waits, PodShape& shape);
  // A standby passes `asks` as false: it makes no calls, but must still drop those that nobody
  // holds.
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
