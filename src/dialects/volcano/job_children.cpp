#include "dialects/volcano/job_children.h"

#include <fmt/ranges.h>

#include "dialects/json_edits.h"
#include "dialects/volcano/plugins.h"

namespace muster::dialects::volcano {
namespace {

namespace json = boost::json;
using formats::Value;

json::object metadata_under(const ObjectMeta& owner, std::string_view api_version,
                            std::string_view kind, const std::string& name) {
  json::object metadata = {{"name", name}, {"namespace", owner.ns}};
  metadata["ownerReferences"].emplace_array().push_back(json::object{{"apiVersion", api_version},
                                                                     {"kind", kind},
                                                                     {"name", owner.name},
                                                                     {"uid", owner.uid},
                                                                     {"controller", true},
                                                                     {"blockOwnerDeletion", true}});
  return metadata;
}

// Copies labels and annotations, except those that name the creator or schedule a simulated object.
void inherit(json::value& child, const Value& metadata) {
  for (const char* map : {"labels", "annotations"}) {
    json::object& entries = mapping_at(child, {"metadata", map});
    for (const Value& field : metadata[map].fields()) entries[field.key()] = field.text();
    for (const std::string_view key :
         {kUserAnnotation, std::string_view("kubectl.kubernetes.io/last-applied-configuration"),
          std::string_view("muster.dev/submit-at"), std::string_view("muster.dev/delete-at")}) {
      entries.erase(key);
    }
  }
}

std::string claim_name(const Value& volume, const std::string& job, int index) {
  const std::string name = volume["volumeClaimName"].text();
  return name.empty() ? fmt::format("{}-pvc-{}", job, index) : name;
}

// `source` has the Job's metadata and spec.
ChildManifest job_from(const Value& source, json::object metadata) {
  ChildManifest job{"batch.volcano.sh/v1alpha1", "jobs",
                    std::string(metadata.at("name").as_string())};
  job.manifest = json::object{{"apiVersion", job.api_version},
                              {"kind", "Job"},
                              {"metadata", std::move(metadata)},
                              {"spec", copy_of(source["spec"])}};
  inherit(job.manifest, source["metadata"]);
  return job;
}

}  // namespace

std::string pod_name(const std::string& job, const std::string& task, int index) {
  return fmt::format("{}-{}-{}", job, task, index);
}

std::string group_name(const ObjectMeta& job) { return job.name + '-' + job.uid; }

ChildManifest new_child(const FrameworkJob& owner, const std::string& api_version,
                        const std::string& kind, const std::string& plural,
                        const std::string& name) {
  return {api_version, plural, name,
          json::object{{"apiVersion", api_version},
                       {"kind", kind},
                       {"metadata",
                        metadata_under(owner.metadata, "batch.volcano.sh/v1alpha1", "Job", name)}}};
}

JobChildren::JobChildren(const FrameworkJob& framework)
    : framework_(framework), job_(*framework.volcano_job), source_(parser_.parse(job_.source)) {}

ChildManifest JobChildren::group(bool is_admitted) const {
  ChildManifest group = new_child(framework_, "scheduling.volcano.sh/v1beta1", "PodGroup",
                                  "podgroups", group_name(framework_.metadata));
  group.changing_field = "spec";
  inherit(group.manifest, source_["metadata"]);
  mapping_at(group.manifest, {"status"})["phase"] = is_admitted ? "Inqueue" : "Pending";
  json::value spec = json::object{{"minMember", job_.minimum}, {"queue", kDefaultQueue}};
  for (const char* key : {"queue", "priorityClassName", "networkTopology"}) {
    if (source_["spec"][key]) spec.as_object()[key] = copy_of(source_["spec"][key]);
  }
  Resources least;
  for (const Role& role : framework_.roles) {
    mapping_at(spec, {"minTaskMember"})[role.name] = job_.task(role.name)->minimum;
    least.add(role.pods.shape->requests.times(role.minimum));
  }
  for (const auto& [resource, amount] : least)
    mapping_at(spec, {"minResources"})[resource] = format_amount(resource, amount);
  group.manifest.as_object()["spec"] = std::move(spec);
  return group;
}

std::vector<ChildManifest> JobChildren::prerequisites() const {
  std::vector<ChildManifest> all = plugin_objects(framework_);
  int index = 0;
  for (const Value& volume : source_["spec"]["volumes"].items()) {
    const std::string name = claim_name(volume, framework_.metadata.name, index++);
    if (!volume["volumeClaimName"].text().empty()) continue;
    all.push_back(
        new_child(framework_, "v1", "PersistentVolumeClaim", "persistentvolumeclaims", name));
    all.back().manifest.as_object()["spec"] = copy_of(volume["volumeClaim"]);
  }
  all.push_back(group(true));
  return all;
}

ChildManifest JobChildren::pod(size_t task, int index) const {
  const ObjectMeta& owner = framework_.metadata;
  const TaskSpec& own = job_.tasks[task];
  const Value pod_template = source_["spec"]["tasks"].items()[task]["template"];
  const std::string& queue = framework_.group_options->queue;
  ChildManifest pod =
      new_child(framework_, "v1", "Pod", "pods", pod_name(owner.name, own.name, index));
  inherit(pod.manifest, pod_template["metadata"]);
  pod.manifest.as_object()["spec"] = copy_of(pod_template["spec"]);
  for (const char* map : {"labels", "annotations"}) {
    json::object& entries = mapping_at(pod.manifest, {"metadata", map});
    entries["volcano.sh/job-name"] = owner.name;
    entries["volcano.sh/queue-name"] = queue.empty() ? kDefaultQueue : queue;
    entries[kTaskLabel] = own.name;
    entries[kIndexLabel] = std::to_string(index);
    for (const char* key : {"volcano.sh/preemptable", "volcano.sh/cooldown-time"}) {
      if (const Value value = source_["metadata"][map][key]) entries[key] = value.text();
    }
  }
  json::object& labels = mapping_at(pod.manifest, {"metadata", "labels"});
  labels["volcano.sh/job-namespace"] = owner.ns;
  if (own.partition_size > 0)
    labels["volcano.sh/partition-id"] = std::to_string(index / own.partition_size);
  json::object& annotations = mapping_at(pod.manifest, {"metadata", "annotations"});
  annotations[kVolcanoGroupAnnotation] = group_name(owner);
  annotations["volcano.sh/job-version"] = std::to_string(job_.status.version);
  annotations["volcano.sh/job-retry-count"] = std::to_string(job_.status.retries);
  annotations["volcano.sh/template-uid"] = owner.name + '-' + own.name;
  json::object& spec = mapping_at(pod.manifest, {"spec"});
  const PodTemplate& read = framework_.roles[task].pods;
  spec["schedulerName"] = read.common->scheduler;
  if (!read.common->priority_class.empty()) spec["priorityClassName"] = read.common->priority_class;
  if (pod_template["spec"]["hostNetwork"].boolean() == true)
    spec.emplace("dnsPolicy", "ClusterFirstWithHostNet");
  add_volumes(pod.manifest);
  apply_plugins(framework_, own, index, pod.manifest);
  return pod;
}

// A kubelet may never start a pod that has two volumes of one claim.
void JobChildren::add_volumes(json::value& pod) const {
  std::map<std::string, std::string> names;  // the volume for each claim
  int index = 0;
  for (const Value& volume : source_["spec"]["volumes"].items()) {
    const auto [entry, added] = names.try_emplace(
        claim_name(volume, framework_.metadata.name, index), fmt::format("job-volume-{}", index));
    ++index;
    const std::string& name = entry->second;
    const json::object claim = {{"claimName", entry->first}};
    if (added) {
      list_in(mapping_at(pod, {"spec"}), "volumes")
          .push_back(json::object{{"name", name}, {"persistentVolumeClaim", claim}});
    }
    for (json::value& container : list_in(mapping_at(pod, {"spec"}), "containers")) {
      list_in(mapping_at(container, {}), "volumeMounts")
          .push_back(json::object{{"name", name}, {"mountPath", volume["mountPath"].text()}});
    }
  }
}

ChildManifest job_of(const JobFlow& flow, const JobFlow::Step& step,
                     const JobTemplate& job_template) {
  formats::JsonParser parser;
  const Value source = parser.parse(job_template.source);
  const std::string prefix = flow.metadata.name + '-';
  ChildManifest job = job_from(source, metadata_under(flow.metadata, "flow.volcano.sh/v1alpha1",
                                                      "JobFlow", prefix + step.name));
  for (const char* map : {"labels", "annotations"}) {
    json::object& entries = mapping_at(job.manifest, {"metadata", map});
    entries["volcano.sh/createdByJobFlow"] = flow.metadata.ns + '.' + flow.metadata.name;
    entries["volcano.sh/createdByJobTemplate"] = flow.metadata.ns + '.' + step.name;
  }
  if (!step.targets.empty()) {
    mapping_at(job.manifest, {"metadata", "annotations"})["muster.dev/depends-on"] =
        fmt::format("{}{}", prefix, fmt::join(step.targets, ',' + prefix));
  }
  return job;
}

ChildManifest job_of(const VolcanoCronJob& cron, Time scheduled) {
  formats::JsonParser parser;
  ChildManifest job = job_from(parser.parse(cron.job_template),
                               metadata_under(cron.metadata, "batch.volcano.sh/v1alpha1", "CronJob",
                                              cron_job_run_name(cron.metadata.name, scheduled)));
  mapping_at(job.manifest, {"metadata", "annotations"})["volcano.sh/cronjob-scheduled-timestamp"] =
      cron.spec.schedule.format_in_zone(scheduled);
  return job;
}

}  // namespace muster::dialects::volcano
