#pragma once

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/conditions.h"
#include "dialects/fields.h"
#include "e2e/stand_in_operators.h"
#include "formats/documents.h"
#include "harness/fixtures.h"
#include "support/examples.h"
#include "support/manifests.h"

namespace muster::test {

inline const Kind kWorkload{"kueue.x-k8s.io/v1beta2", "Workload"};
inline const Kind kClusterQueue{"kueue.x-k8s.io/v1beta2", "ClusterQueue"};
inline const Kind kRayCluster{"ray.io/v1", "RayCluster"};
inline const Kind kSecret{"v1", "Secret"};
inline const Kind kEvent{"events.k8s.io/v1", "Event"};

class ClusterTest : public SandboxTest {
 protected:
  // The pods that have not ended and are not terminating.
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

  [[nodiscard]] AssertionResult binds(const std::string& app, size_t pods) {
    AssertionResult result = eventually([&] { return nodes_of(app); }, testing::SizeIs(pods));
    if (!result)
      result << "; the pods that wait say " << testing::PrintToString(wait_messages(app));
    return result;
  }

  static std::string wait_message(const Object& pod) {
    return dialects::find_condition(pod["status"], "PodScheduled")["message"].text();
  }

  std::set<std::string> wait_messages(const std::string& app) {
    std::set<std::string> messages;
    for (const Object& pod : live_pods(app)) messages.insert(wait_message(pod));
    messages.erase("");
    return messages;
  }

  [[nodiscard]] AssertionResult waits_saying(const std::string& app, const std::string& words) {
    return eventually([&] { return wait_messages(app); },
                      testing::Contains(testing::HasSubstr(words)));
  }

  std::vector<std::string> events(const std::string& reason) {
    std::vector<std::string> notes;
    for (const Object& event : api().list(kEvent)) {
      if (event["reason"].text() == reason) notes.push_back(event["note"].text());
    }
    return notes;
  }

  // Counts the GPUs of each 8-GPU node independently of the scheduler and the kubelets.
  void expect_no_node_overfilled() {
    std::map<std::string, int64_t> gpus;
    for (const Object& pod : api().list(kPod)) {
      if (!pod["spec"]["nodeName"] || pod["status"]["phase"].text() == "Failed") continue;
      gpus[pod["spec"]["nodeName"].text()] +=
          *pod["spec"]["containers"].items()[0]["resources"]["limits"]["nvidia.com/gpu"].integer();
    }
    EXPECT_THAT(gpus, testing::Each(testing::Pair(testing::_, testing::Le(8))));
  }

  sandbox::SchedulerProcess& start_with_webhook(std::vector<std::string> flags = {}) {
    std::ranges::copy(sandbox().webhook_flags(), std::back_inserter(flags));
    flags.emplace_back("--leader-elect=false");
    sandbox::SchedulerProcess& scheduler = sandbox().start_scheduler(flags);
    EXPECT_TRUE(comes_to_suspend({.name = "probe", .queue = "any"}));
    return scheduler;
  }

  // Returns a kubeconfig for a service account in kube-system.
  static std::string kubeconfig_of(const sandbox::ControlPlane& plane, const std::string& account) {
    const Object request(
        http::Client(plane.server())
            .require({"POST",
                      "/api/v1/namespaces/kube-system/serviceaccounts/" + account + "/token",
                      "{}"}));
    std::string text = formats::read_file(plane.kubeconfig());
    return text.replace(text.find(plane.token()), plane.token().size(),
                        request["status"]["token"].text());
  }

  // Starts Muster with only the permissions of deploy/rbac.yaml and of manifests that the test has
  // added.
  sandbox::SchedulerProcess& start_with_role(std::vector<std::string> flags) {
    const sandbox::ControlPlane& plane = sandbox().control_plane();
    const std::string text = kubeconfig_of(plane, "muster");
    flags.emplace_back("--leader-elect=false");
    sandbox::SchedulerProcess& scheduler =
        sandbox().schedulers().emplace_back(MUSTER_BINARY, plane.folder().write("role.yaml", text),
                                            flags, plane.folder().path() / "role.log");
    scheduler.wait_until_ready();
    return scheduler;
  }

  kube::Response try_job(const Work& work) {
    return api().client().call({"POST", "/apis/batch/v1/namespaces/default/jobs?dryRun=All",
                                indexed_job(work), "application/yaml"});
  }

  // What the API server would make of the Job: "suspended", "not suspended", or its refusal.
  std::string state_on_entry(const Work& work) {
    const kube::Response response = try_job(work);
    if (!response.ok()) return kube::describe(response);
    return Object(response.body)["spec"]["suspend"].boolean() == true ? "suspended"
                                                                      : "not suspended";
  }

  [[nodiscard]] AssertionResult comes_to_suspend(const Work& work) {
    return eventually([&] { return state_on_entry(work); }, "suspended");
  }

  Object workload_of(const std::string& owner) {
    for (const Object& workload : api().list(kWorkload)) {
      if (workload.name() == owner ||
          workload["metadata"]["ownerReferences"].items().at(0)["name"].text() == owner)
        return workload;
    }
    return {};
  }

  [[nodiscard]] AssertionResult workload_becomes(const std::string& owner,
                                                 const ObjectMatcher& expected) {
    return eventually([&] { return workload_of(owner); }, expected);
  }

  [[nodiscard]] AssertionResult gets_condition(const std::string& owner, const std::string& type,
                                               const std::string& reason) {
    return workload_becomes(owner, has_condition(type, "reason", reason));
  }

  // Returns the use of a resource in the queue's first flavor.
  std::string used(const std::string& queue, const std::string& resource) {
    const Object object = api().get(kClusterQueue, queue);
    for (const formats::Value& flavor : object["status"]["flavorsUsage"].items()) {
      for (const formats::Value& use : flavor["resources"].items()) {
        if (use["name"].text() == resource) return use["total"].text();
      }
    }
    return "";
  }

  std::string used_gpus(const std::string& queue) { return used(queue, "nvidia.com/gpu"); }

  [[nodiscard]] AssertionResult comes_to_use_gpus(const std::string& queue,
                                                  const std::string& count) {
    return eventually([&] { return used_gpus(queue); }, count);
  }

  // Returns once the API server serves the CRDs.
  void add_crds(const std::vector<Kind>& kinds) { add_crds(api(), kinds); }
  static void add_crds(Api& to, const std::vector<Kind>& kinds) {
    for (const Kind& kind : kinds) to.create(open_crd(kind, !kind.name.starts_with("Cluster")));
    for (const Kind& kind : kinds) {
      ASSERT_TRUE(
          eventually([&] { return to.client().call({.path = "/apis/" + kind.api_version}).body; },
                     testing::HasSubstr('"' + kind.name + '"')));
    }
  }

  static std::string example(const std::string& name) {
    return formats::read_file(example_path(name + ".yaml"));
  }

  // Returns the lines of a scheduler's metrics that have the same name as `sample`.
  static std::vector<std::string> samples_like(const sandbox::SchedulerProcess& scheduler,
                                               const std::string& sample) {
    std::vector<std::string> lines = absl::StrSplit(scheduler.get("/metrics").body, '\n');
    const std::string name = sample.substr(0, sample.find_first_of("{ "));
    std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(name); });
    return lines;
  }

  static AssertionResult reports(const sandbox::SchedulerProcess& scheduler,
                                 const std::string& sample) {
    const std::vector<std::string> lines = samples_like(scheduler, sample);
    if (std::ranges::count(lines, sample) > 0) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "it reports " << testing::PrintToString(lines);
  }

  [[nodiscard]] static AssertionResult comes_to_report(const sandbox::SchedulerProcess& scheduler,
                                                       const std::string& sample) {
    return eventually([&] { return samples_like(scheduler, sample); }, testing::Contains(sample));
  }

  [[nodiscard]] static AssertionResult logs(sandbox::SchedulerProcess& scheduler,
                                            const std::string& words) {
    return eventually([&] { return scheduler.process().log(); }, testing::HasSubstr(words));
  }
};

}  // namespace muster::test
