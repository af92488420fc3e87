#include "e2e/stand_in_operators.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "model/labels.h"

namespace muster::test {
namespace {

namespace json = boost::json;
using dialects::copy_of;
using dialects::mapping_at;
using formats::Value;

const Kind kJobSet{"jobset.x-k8s.io/v1alpha2", "JobSet"};

void add_labels(json::value& object, const Labels& labels) {
  for (const auto& [key, value] : labels) mapping_at(object, {"metadata", "labels"})[key] = value;
}

int64_t count(const Value& replicas) { return replicas.integer().value_or(1); }

// KubeRay keeps a group within its limits, with or without an autoscaler.
int64_t ray_replicas(const Value& group) {
  return std::clamp(group["replicas"].integer().value_or(0),
                    group["minReplicas"].integer().value_or(0),
                    group["maxReplicas"].integer().value_or(INT32_MAX));
}

json::object requesting(const char* cpu, const char* memory) {
  return {{"requests", json::object{{"cpu", cpu}, {"memory", memory}}}};
}

void add_container(json::value& pod, const char* list, const char* name, json::value resources) {
  dialects::list_in(mapping_at(pod, {"spec"}), list)
      .push_back(
          json::object{{"name", name}, {"image", "none"}, {"resources", std::move(resources)}});
}

json::value sized(json::value pod, const json::object& requests) {
  json::object& container = dialects::container_in(pod, "main").as_object();
  container["image"] = "none";
  container["resources"] = json::object{{"requests", requests}};
  return pod;
}

class Operator {
 public:
  Operator(Api& api, const Object& owner, const std::string& app)
      : api_(api), owner_(owner), spec_(owner["spec"]), app_(app) {}

  void run() {
    const std::string kind = owner_["kind"].text();
    if (kind == "JobSet") return job_set();
    if (kind == "TrainJob") return train_job();
    if (kind == "MPIJob" && owner_["apiVersion"].text() != "kubeflow.org/v1") return mpi_job();
    if (kind == "RayCluster") return ray_cluster();
    if (kind == "RayJob") return ray_job();
    if (kind == "RayService") return ray_parent(copy_of(spec_["rayClusterConfig"]));
    if (kind == "AppWrapper") return app_wrapper();
    if (kind == "LeaderWorkerSet") return leader_worker_set();
    if (kind == "SparkApplication") return spark();
    kind == "FlinkDeployment" ? flink() : training_job();
  }

 private:
  Object add(const Kind& kind, const std::string& suffix, json::value child) {
    json::object& metadata = mapping_at(child, {"metadata"});
    const std::string name = metadata.contains("name") ? suffix : owner_.name() + '-' + suffix;
    metadata["name"] = name;
    metadata["ownerReferences"].emplace_array().push_back(
        json::object{{"apiVersion", owner_["apiVersion"].text()},
                     {"kind", owner_["kind"].text()},
                     {"name", owner_.name()},
                     {"uid", owner_["metadata"]["uid"].text()},
                     {"controller", true}});
    child.as_object()["apiVersion"] = kind.api_version;
    child.as_object()["kind"] = kind.name;
    api_.create(json::serialize(child));
    return api_.get(kind, name);
  }

  Object add_pod(const std::string& suffix, json::value pod, Labels labels) {
    labels.set("app", app_);
    add_labels(pod, labels);
    return add(kPod, suffix, std::move(pod));
  }

  void add_job(const std::string& suffix, json::value job, Labels labels) {
    json::value& pods = mapping_at(job, {"spec"})["template"];
    labels.set("app", app_);
    add_labels(pods, labels);
    mapping_at(pods, {"spec"})["restartPolicy"] = "Never";
    add(kJob, suffix, std::move(job));
  }

  void training_job() {
    for (const Value& specs : spec_.fields()) {
      if (!specs.key().ends_with("ReplicaSpecs")) continue;
      for (const Value& role : specs.fields()) {
        const std::string type = absl::AsciiStrToLower(std::string(role.key()));
        json::value pod = copy_of(role["template"]);
        if (type == "worker" && spec_["pytorchReplicaSpecs"]["Master"])
          add_container(pod, "initContainers", "wait", requesting("50m", "10Mi"));
        if (type == "launcher")
          add_container(pod, "initContainers", "deliver", requesting("100m", "512Mi"));
        for (int index = 0; index < count(role["replicas"]); ++index) {
          add_pod(fmt::format("{}-{}", type, index), pod,
                  {{"training.kubeflow.org/job-name", owner_.name()},
                   {"training.kubeflow.org/replica-type", type},
                   {"training.kubeflow.org/replica-index", std::to_string(index)}});
        }
      }
    }
  }

  void mpi_job() {
    const Value roles = spec_["mpiReplicaSpecs"];
    for (int index = 0; index < roles["Worker"]["replicas"].integer().value_or(0); ++index) {
      add_pod(fmt::format("worker-{}", index), copy_of(roles["Worker"]["template"]),
              {{"training.kubeflow.org/job-role", "worker"},
               {"training.kubeflow.org/replica-index", std::to_string(index)}});
    }
    json::value launcher;
    mapping_at(launcher, {"spec"})["template"] = copy_of(roles["Launcher"]["template"]);
    add_job("launcher", launcher, {{"training.kubeflow.org/job-role", "launcher"}});
  }

  void job_set() {
    for (const Value& role : spec_["replicatedJobs"].items()) {
      json::value job = copy_of(role["template"]);
      mapping_at(job, {"spec"})["completionMode"] = "Indexed";
      mapping_at(job, {"spec"}).emplace("completions", 1);
      for (int index = 0; index < count(role["replicas"]); ++index) {
        add_job(fmt::format("{}-{}", role["name"].text(), index), job,
                {{"jobset.sigs.k8s.io/jobset-name", owner_.name()},
                 {"jobset.sigs.k8s.io/replicatedjob-name", role["name"].text()},
                 {"jobset.sigs.k8s.io/job-index", std::to_string(index)}});
      }
    }
  }

  void train_job() {
    const Object runtime = api_.get({owner_["apiVersion"].text(), "ClusterTrainingRuntime"},
                                    spec_["runtimeRef"]["name"].text());
    json::value set = copy_of(runtime["spec"]["template"]);
    mapping_at(set, {"metadata"})["labels"] = copy_of(spec_["labels"]);
    json::object& job = mapping_at(set.at("spec").at("replicatedJobs").at(0), {"template", "spec"});
    job["parallelism"] = count(spec_["trainer"]["numNodes"]);
    job["completions"] = count(spec_["trainer"]["numNodes"]);
    dialects::container_in(job["template"], "node").as_object()["resources"] =
        copy_of(spec_["trainer"]["resourcesPerNode"]);
    mapping_at(set, {"metadata"})["name"] = owner_.name();
    operate(api_, add(kJobSet, owner_.name(), set), app_);
  }

  void ray_cluster() {
    if (spec_["suspend"].boolean().value_or(false)) return;
    json::value head = copy_of(spec_["headGroupSpec"]["template"]);
    if (spec_["enableInTreeAutoscaling"].boolean().value_or(false)) {
      const Value own = spec_["autoscalerOptions"]["resources"];
      add_container(head, "containers", "autoscaler",
                    own ? copy_of(own) : requesting("500m", "512Mi"));
    }
    add_pod("head", head, {{"ray.io/node-type", "head"}, {"ray.io/group", "headgroup"}});
    for (const Value& group : spec_["workerGroupSpecs"].items()) {
      const std::string name = group["groupName"].text();
      const int64_t hosts = count(group["numOfHosts"]);
      json::value worker = copy_of(group["template"]);
      add_container(worker, "initContainers", "wait", requesting("200m", "256Mi"));
      for (int index = 0; index < ray_replicas(group) * hosts; ++index) {
        add_pod(fmt::format("{}-worker-{}", absl::AsciiStrToLower(name), index), worker,
                {{"ray.io/node-type", "worker"},
                 {"ray.io/group", name},
                 {"ray.io/worker-group-replica-index", std::to_string(index / hosts)}});
      }
    }
  }

  // Each generation of the owner has a cluster of its own, as in a RayService's upgrade.
  void ray_parent(json::value cluster_spec) {
    json::value cluster = json::object{{"spec", std::move(cluster_spec)}};
    mapping_at(cluster, {"metadata"})["labels"] = copy_of(owner_["metadata"]["labels"]);
    const std::string suffix = 'g' + owner_["metadata"]["generation"].text();
    operate(api_, add({"ray.io/v1", "RayCluster"}, suffix, cluster), app_);
  }

  void ray_job() {
    const std::string mode = spec_["submissionMode"].text();
    const auto add_submitter = [](json::value& pod) {
      add_container(pod, "containers", "submitter", requesting("500m", "200Mi"));
    };
    json::value cluster_spec = copy_of(spec_["rayClusterSpec"]);
    if (mode == "SidecarMode") add_submitter(cluster_spec.at("headGroupSpec").at("template"));
    ray_parent(std::move(cluster_spec));
    if (!mode.empty() && mode != "K8sJobMode") return;
    json::value job;
    json::value& pod = mapping_at(job, {"spec"})["template"];
    pod = copy_of(spec_["submitterPodTemplate"]);
    if (pod.is_null()) add_submitter(pod);
    add_job("submitter", job, {});
  }

  void app_wrapper() {
    const Labels labels = {{"workload.codeflare.dev/appwrapper", owner_.name()}};
    for (const Value& component : spec_["components"].items()) {
      const Value inner = component["template"];
      const bool is_pod = inner["kind"].text() == "Pod";
      json::value child = copy_of(inner);
      json::object& spec =
          is_pod ? mapping_at(child, {"spec"}) : mapping_at(child, {"spec", "template", "spec"});
      if (const std::vector<Value> infos = component["podSetInfos"].items(); !infos.empty())
        dialects::append_items(spec, "schedulingGates", infos[0]["schedulingGates"]);
      if (is_pod) {
        add_pod(inner["metadata"]["name"].text(), child, labels);
      } else {
        add_job(inner["metadata"]["name"].text(), child, labels);
      }
    }
  }

  void leader_worker_set() {
    const Value replica = spec_["leaderWorkerTemplate"];
    for (int group = 0; group < count(spec_["replicas"]); ++group) {
      for (int index = 0; index < count(replica["size"]); ++index) {
        add_pod(fmt::format("{}-{}", group, index), copy_of(replica["workerTemplate"]),
                {{"leaderworkerset.sigs.k8s.io/name", owner_.name()},
                 {"leaderworkerset.sigs.k8s.io/group-index", std::to_string(group)},
                 {"leaderworkerset.sigs.k8s.io/worker-index", std::to_string(index)}});
      }
    }
  }

  // The sizes are those that Spark and Flink give the pods of the examples.
  void spark() {
    const auto pod = [&](const char* role, const char* cpu, const char* memory) {
      json::value made;
      mapping_at(made, {"metadata"})["labels"] = copy_of(spec_[role]["labels"]);
      add_labels(made, {{"sparkoperator.k8s.io/app-name", owner_.name()}, {"spark-role", role}});
      return sized(std::move(made), {{"cpu", cpu}, {"memory", memory}});
    };
    const Object driver = add_pod("driver", pod("driver", "1", "2867Mi"), {});
    for (int index = 1; index <= count(spec_["executor"]["instances"]); ++index) {
      Operator(api_, driver, app_)
          .add_pod(fmt::format("exec-{}", index), pod("executor", "4", "11468Mi"), {});
    }
  }

  void flink() {
    const auto add_role = [&](const char* role, const std::string& suffix,
                              const json::object& requests) {
      add_pod(suffix, sized(copy_of(spec_[role]["podTemplate"]), requests),
              {{"type", "flink-native-kubernetes"}, {"component", absl::AsciiStrToLower(role)}});
    };
    add_role("jobManager", "x7", {{"cpu", "1"}, {"memory", "2Gi"}});
    for (const char* suffix : {"taskmanager-1-1", "taskmanager-1-2"})
      add_role("taskManager", suffix, {{"cpu", "4"}, {"memory", "8Gi"}});
  }

  Api& api_;
  const Object& owner_;
  Value spec_;
  const std::string& app_;
};

}  // namespace

std::string open_crd(const Kind& kind, bool namespaced) {
  const size_t slash = kind.api_version.find('/');
  return fmt::format(R"(---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: {0}s.{1}, annotations: {{api-approved.kubernetes.io: unapproved}}}}
spec:
  group: {1}
  scope: {2}
  names: {{kind: {3}, plural: {0}s}}
  versions:
  - name: {4}
    served: true
    storage: true
    subresources: {{status: {{}}}}
    schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
)",
                     absl::AsciiStrToLower(kind.name), kind.api_version.substr(0, slash),
                     namespaced ? "Namespaced" : "Cluster", kind.name,
                     kind.api_version.substr(slash + 1));
}

void operate(Api& api, const Object& owner, const std::string& app) {
  Operator(api, owner, app).run();
}

}  // namespace muster::test
