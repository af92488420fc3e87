#pragma once

#include <set>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>

#include "nodes/fixture.h"

namespace muster::test {

inline constexpr const char* kUrgentClass = R"(---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: urgent}
value: 100
)";

// Muster on three real nodes that stay alive. It is one suite, so that its tests share a cluster.
class RealScheduling : public RealNodesTest {
 protected:
  void SetUp() override {
    RealNodesTest::SetUp();
    if (IsSkipped() || HasFailure()) return;
    start();
    start_scheduler();
  }

  // What the running containers have printed of their GPUs, as in "b0-r0-n0/gpu3".
  std::set<std::string> gpus_seen_by(const std::string& app) {
    std::set<std::string> gpus;
    for (const Object& pod : running_pods(app)) {
      const std::vector<std::string> words =
          absl::StrSplit(cluster().log_of(pod.name()), absl::ByAnyChar(" \n"));
      for (const std::string& word : words) {
        if (word.starts_with("gpu")) gpus.insert(pod["spec"]["nodeName"].text() + '/' + word);
      }
    }
    return gpus;
  }

  [[nodiscard]] AssertionResult comes_to_offer(const std::string& node, const std::string& gpus) {
    return becomes(kNode, node, has_field({"status", "allocatable", "nvidia.com/gpu"}, gpus));
  }
};

}  // namespace muster::test
