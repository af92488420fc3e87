#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/conditions.h"
#include "dialects/fields.h"
#include "e2e/stand_in_operators.h"
#include "objects/documents.h"
#include "support/fixtures.h"
#include "support/manifests.h"

namespace muster::test {

inline const Kind kWorkload{"kueue.x-k8s.io/v1beta2", "Workload"};
inline const Kind kClusterQueue{"kueue.x-k8s.io/v1beta2", "ClusterQueue"};
inline const Kind kSecret{"v1", "Secret"};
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

  sandbox::Scheduler& start_with_webhook(std::vector<std::string> flags = {}) {
    std::ranges::copy(sandbox().webhook_flags(), std::back_inserter(flags));
    flags.emplace_back("--leader-elect=false");
    sandbox::Scheduler& scheduler = sandbox().start_scheduler(flags);
    EXPECT_TRUE(
        eventually([&] { return is_suspended_on_entry({.name = "probe", .queue = "any"}); }));
    return scheduler;
  }

  // That of a service account in kube-system.
  static std::string kubeconfig_of(const sandbox::ControlPlane& plane, const std::string& account) {
    const Object request(
        net::Client(plane.server())
            .require({"POST",
                      "/api/v1/namespaces/kube-system/serviceaccounts/" + account + "/token",
                      "{}"}));
    std::string text = objects::read_file(plane.kubeconfig());
    return text.replace(text.find(plane.token()), plane.token().size(),
                        request["status"]["token"].text());
  }

  // With no more rights than deploy/rbac.yaml and the manifests that the test has added give it.
  sandbox::Scheduler& start_with_role(std::vector<std::string> flags) {
    const sandbox::ControlPlane& plane = sandbox().control_plane();
    const std::string text = kubeconfig_of(plane, "muster");
    flags.emplace_back("--leader-elect=false");
    sandbox::Scheduler& scheduler =
        sandbox().schedulers().emplace_back(MUSTER_BINARY, plane.folder().write("role.yaml", text),
                                            flags, plane.folder().path() / "role.log");
    scheduler.wait_until_ready();
    return scheduler;
  }

  kube::Response try_job(const Work& work) {
    return api().client().call({"POST", "/apis/batch/v1/namespaces/default/jobs?dryRun=All",
                                indexed_job(work), "application/yaml"});
  }

  bool is_suspended_on_entry(const Work& work) {
    const kube::Response response = try_job(work);
    return response.ok() && Object(response.body)["spec"]["suspend"].boolean() == true;
  }

  Object workload_of(const std::string& owner) {
    for (const Object& workload : api().list(kWorkload)) {
      if (workload.name() == owner ||
          workload["metadata"]["ownerReferences"].items().at(0)["name"].text() == owner)
        return workload;
    }
    return {};
  }

  [[nodiscard]] bool gets_condition(const std::string& owner, const std::string& type,
                                    const std::string& reason) {
    return eventually(
        [&] { return dialects::Conditions(workload_of(owner)["status"]).reason(type) == reason; });
  }

  // In the queue's first flavor.
  std::string used(const std::string& queue, const std::string& resource) {
    const Object object = api().get(kClusterQueue, queue);
    for (const objects::Value& flavor : object["status"]["flavorsUsage"].items()) {
      for (const objects::Value& use : flavor["resources"].items()) {
        if (use["name"].text() == resource) return use["total"].text();
      }
    }
    return "";
  }

  std::string used_gpus(const std::string& queue) { return used(queue, "nvidia.com/gpu"); }

  // Returns once the API server serves them.
  void add_crds(const std::vector<Kind>& kinds) { add_crds(api(), kinds); }
  static void add_crds(Api& to, const std::vector<Kind>& kinds) {
    for (const Kind& kind : kinds) to.create(open_crd(kind, !kind.name.starts_with("Cluster")));
    for (const Kind& kind : kinds) {
      ASSERT_TRUE(eventually([&] {
        const std::string served = to.client().call({.path = "/apis/" + kind.api_version}).body;
        return served.find('"' + kind.name + '"') != std::string::npos;
      }));
    }
  }

  static std::string example(const std::string& name) {
    return objects::read_file(MUSTER_SOURCE "/examples/" + name + ".yaml");
  }

  static bool reports(const sandbox::Scheduler& scheduler, const std::string& sample) {
    return scheduler.get("/metrics").body.find('\n' + sample + '\n') != std::string::npos;
  }
};

}  // namespace muster::test
