#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <gmock/gmock.h>

#include "dialects/fields.h"
#include "support/fixtures.h"
#include "support/manifests.h"

namespace muster::test {

inline const Kind kEvent{"events.k8s.io/v1", "Event"};

class ClusterTest : public SandboxTest {
 protected:
  // Those that have not ended, and are not on their way out.
  std::vector<Object> live_pods(const std::string& app) {
    std::vector<Object> pods = api().list(kPod, "app=" + app);
    std::erase_if(pods, [](const Object& pod) {
      return pod["metadata"]["deletionTimestamp"] || pod["status"]["phase"].text() == "Failed";
    });
    return pods;
  }

  std::vector<std::string> nodes_of(const std::string& app) {
    std::vector<std::string> nodes;
    for (const Object& pod : live_pods(app)) {
      if (pod["spec"]["nodeName"]) nodes.push_back(pod["spec"]["nodeName"].text());
    }
    return nodes;
  }

  std::set<std::string> racks_of(const std::string& app) {
    std::set<std::string> racks;
    for (const std::string& node : nodes_of(app)) racks.insert(node.substr(0, node.rfind('-')));
    return racks;
  }

  [[nodiscard]] bool binds(const std::string& app, size_t pods) {
    return eventually([&] { return nodes_of(app).size() == pods; });
  }

  static std::string wait_message(const Object& pod) {
    return dialects::find_condition(pod["status"], "PodScheduled")["message"].text();
  }

  [[nodiscard]] bool waits_saying(const std::string& app, const std::string& words) {
    return eventually([&] {
      return std::ranges::any_of(live_pods(app), [&](const Object& pod) {
        return wait_message(pod).find(words) != std::string::npos;
      });
    });
  }

  std::vector<std::string> events(const std::string& reason) {
    std::vector<std::string> notes;
    for (const Object& event : api().list(kEvent)) {
      if (event["reason"].text() == reason) notes.push_back(event["note"].text());
    }
    return notes;
  }

  // Counted apart from the scheduler and from the kubelets, over nodes of 8 GPUs.
  void expect_no_node_overfilled() {
    std::map<std::string, int64_t> gpus;
    for (const Object& pod : api().list(kPod)) {
      if (!pod["spec"]["nodeName"] || pod["status"]["phase"].text() == "Failed") continue;
      gpus[pod["spec"]["nodeName"].text()] +=
          *pod["spec"]["containers"].items()[0]["resources"]["limits"]["nvidia.com/gpu"].integer();
    }
    EXPECT_THAT(gpus, testing::Each(testing::Pair(testing::_, testing::Le(8))));
  }

  static bool reports(const sandbox::Scheduler& scheduler, const std::string& sample) {
    return scheduler.get("/metrics").body.find('\n' + sample + '\n') != std::string::npos;
  }
};

}  // namespace muster::test
