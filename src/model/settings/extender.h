#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "model/settings/remote_endpoint.h"
#include "model/time.h"

namespace muster {

// One scheduler extender, configured as for kube-scheduler.
struct ExtenderSettings {
  RemoteEndpoint remote;
  std::string filter_verb = {};
  std::string prioritize_verb = {};
  int weight = 1;
  Duration timeout = std::chrono::seconds(5);
  bool takes_names = false;  // `nodeCacheCapable`
  bool is_ignorable = false;
  // If there are any, the extender is called only for pods that request one of these.
  std::vector<std::string> resources = {};
  std::vector<std::string> ignored_resources = {};  // those of `resources` that no node offers
};

}  // namespace muster
