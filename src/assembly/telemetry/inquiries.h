#pragma once

#include <deque>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "dialects/pod.h"
#include "engine/engine.h"

namespace muster::assembly {

// A question to the site's extenders, for those of a workload's pods that ask for the same.
struct Inquiry {
  std::string advice;
  std::vector<size_t> extenders = {};
  dialects::Metadata pod = {};                     // has no uid if it is yet to be made
  std::shared_ptr<const std::string> source = {};  // of its template, in that case
};

// Until its first answer an inquiry rules out every node, so only its own workload waits.
class Inquiries {
 public:
  Inquiries(engine::Engine& engine, const Settings& settings)
      : engine_(engine), settings_(settings) {}

  // Adds the advice to the shape. It is asked for, again and again, for as long as the result is
  // held, which is null if no extender is concerned.
  std::shared_ptr<const Inquiry> join(const dialects::Pod& pod, WorkloadId home, bool waits,
                                      PodShape& shape);
  // A standby asks nothing, but must still drop those that are over.
  std::vector<Inquiry> take_due(bool asks, Time now);
  void answer(const std::string& name, const Advice& advice, Time now);

 private:
  engine::Engine& engine_;
  const Settings& settings_;
  std::map<std::string, std::shared_ptr<Inquiry>> open_;
  Agenda<std::string> agenda_;
  std::deque<std::string> answered_;
  size_t unanswered_ = 0;
};

}  // namespace muster::assembly
