#pragma once

#include <string>

#include <fmt/format.h>

#include "harness/api.h"

namespace muster::test {

// By the eviction API, as `kubectl drain` does.
inline void evict_pod(Api& api, const std::string& pod) {
  api.client().require(
      {"POST", api.path(kPod, pod) + "/eviction",
       fmt::format(
           R"({{"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {{"name": "{}"}}}})",
           pod.substr(pod.find('/') + 1))});
}

}  // namespace muster::test
