#include "scheduler/cache/cache_fixture.h"

#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "formats/documents.h"
#include "support/manifests.h"

namespace muster::test {
namespace {

std::string spec_of_pods(const JobManifest& job) {
  return fmt::format(
      "{{schedulerName: muster, restartPolicy: Never, "
      "containers: [{{name: main, image: none, resources: {{limits: {{{}}}}}}}], {}}}",
      job.limits, job.spec);
}

std::string owned_by(const JobManifest& job) {
  return fmt::format(
      "ownerReferences: [{{apiVersion: batch/v1, kind: Job, name: {}, uid: {}, controller: true}}]",
      job.name, job.uid);
}

}  // namespace

void CacheFixture::set(const std::string& manifests) {
  for (dialects::Object& object : decode_manifests(manifests)) cache.set(std::move(object));
}

void CacheFixture::remove(const std::string& manifests) {
  for (const dialects::Object& object : decode_manifests(manifests)) cache.remove(object);
}

cache::CacheChanges CacheFixture::apply(const std::string& manifests) {
  set(manifests);
  return flush();
}

const cache::WorkloadEntry& CacheFixture::entry(std::string_view name) const {
  for (const auto& [key, found] : cache.workloads()) {
    if (key.name == name) return found;
  }
  throw std::out_of_range(fmt::format("the cache has no entry {}", name));
}

std::string CacheFixture::workload_of_pod(const std::string& pod) const {
  return cache.pod("default/" + pod)->entry->key->name;
}

std::vector<dialects::Object> decode_manifests(const std::string& manifests) {
  std::vector<dialects::Object> objects;
  formats::read_documents(manifests, "test.yaml",
                          [&](const formats::Value& value, const formats::Origin& /*origin*/) {
                            objects.push_back(dialects::find_kind(value)->decode(value));
                          });
  return objects;
}

std::string node_and_queue() {
  return rack("b0-r0", 1) + gpu_queue("team", 8) + R"(---
{apiVersion: kueue.x-k8s.io/v1beta2, kind: ResourceFlavor, metadata: {name: gpu}}
)";
}

std::string JobManifest::yaml() const {
  return fmt::format(R"(---
apiVersion: batch/v1
kind: Job
metadata: {{name: {0}, uid: {1}, {2}}}
spec: {{completionMode: Indexed, completions: {3}, parallelism: {3}, template: {{spec: {4}}}}}
status: {{{5}}}
)",
                     name, uid, metadata, pods, spec_of_pods(*this), status);
}

std::string JobManifest::pod(int index) const {
  return fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata:
  name: {0}-{1}
  uid: {2}-{1}
  annotations: {{batch.kubernetes.io/job-completion-index: '{1}'}}
  {3}
spec: {4}
)",
                     name, index, uid, owned_by(*this), spec_of_pods(*this));
}

std::string JobManifest::admission() const {
  return fmt::format(R"(---
apiVersion: kueue.x-k8s.io/v1beta2
kind: Workload
metadata: {{name: job-{0}, uid: job-{0}, {1}}}
spec: {{queueName: team, podSets: [{{name: main, count: {2}, template: {{spec: {3}}}}}]}}
status:
  conditions: [{{type: QuotaReserved, status: 'True'}}, {{type: Admitted, status: 'True'}}]
  admission:
    clusterQueue: team
    podSetAssignments:
    - {{name: main, count: {2}, flavors: {{nvidia.com/gpu: gpu}}, resourceUsage: {{nvidia.com/gpu: {2}}}}}
)",
                     uid, owned_by(*this), pods, spec_of_pods(*this));
}

std::string ray_job() {
  return fmt::format(R"(---
apiVersion: ray.io/v1
kind: RayJob
metadata: {{name: ray, uid: ray, {}}}
spec:
  shutdownAfterJobFinishes: true
  rayClusterSpec: {{headGroupSpec: {{template: {{spec: {}}}}}}}
)",
                     kInTeamQueue, spec_of_pods({"ray"}));
}

std::string ray_cluster() {
  return fmt::format(R"(---
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ray-x7
  uid: ray-x7
  {}
  ownerReferences: [{{apiVersion: ray.io/v1, kind: RayJob, name: ray, uid: ray, controller: true}}]
spec: {{headGroupSpec: {{template: {{spec: {}}}}}}}
)",
                     kInTeamQueue, spec_of_pods({"ray"}));
}

std::string ray_head() {
  return fmt::format(R"(---
apiVersion: v1
kind: Pod
metadata:
  name: ray-x7-head
  uid: ray-x7-head
  labels: {{ray.io/node-type: head}}
  ownerReferences: [{{apiVersion: ray.io/v1, kind: RayCluster, name: ray-x7, uid: ray-x7, controller: true}}]
spec: {}
)",
                     spec_of_pods({"ray"}));
}

}  // namespace muster::test
