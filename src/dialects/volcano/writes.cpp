#include "dialects/volcano/writes.h"

#include <boost/json/serialize.hpp>

#include "dialects/request_builders.h"
#include "dialects/volcano/job_status.h"

namespace muster::dialects::volcano {
namespace {

namespace json = boost::json;

std::string batch_path(std::string_view plural, const ObjectMeta& object) {
  return path_of("batch.volcano.sh/v1alpha1", plural, object);
}

}  // namespace

CreateTaskPod create_pod(const ChildManifest& pod, const ObjectMeta& owner) {
  return {{owner.ns, pod.name}, json::serialize(pod.manifest), owner.uid};
}

CreateVolcanoJob create_job(const ChildManifest& job, const ObjectMeta& owner) {
  return {{owner.ns, job.name}, json::serialize(job.manifest), owner.uid};
}

CreateJobResource create_resource(const ChildManifest& resource, const ObjectMeta& owner) {
  return {{owner.ns, resource.name},
          resource.api_version,
          resource.plural,
          json::serialize(resource.manifest)};
}

UpdateJobResource update_resource(const ChildManifest& resource, const ObjectMeta& owner) {
  const std::string& field = resource.changing_field;
  return {{owner.ns, resource.name},
          resource.api_version,
          resource.plural,
          owner.uid,
          field,
          field.empty() ? "" : json::serialize(resource.manifest.at(field))};
}

// The API server answers with a conflict if the patched object has another resourceVersion.
Requests encode(const SetJobStatus& change, const WriteContext& /*context*/) {
  const std::string version = json::serialize(json::string_view(change.object.resource_version));
  return {replace_status_if(patch_operation("replace", "/metadata/resourceVersion", version),
                            batch_path("jobs", change.object),
                            encode_status(*change.job, change.status, change.object.created))};
}

Requests encode(const CreateTaskPod& create, const WriteContext& /*context*/) {
  return {create_request(path_of("v1", "pods", create.object), create.manifest)};
}

Requests encode(const CreateJobResource& create, const WriteContext& /*context*/) {
  return {
      create_request(path_of(create.api_version, create.plural, create.object), create.manifest)};
}

Requests encode(const UpdateJobResource& update, const WriteContext& /*context*/) {
  std::string operations = test_operation("/metadata/ownerReferences/0/uid", update.owner_uid);
  if (!update.field.empty())
    operations += ',' + patch_operation("add", '/' + update.field, update.json);
  return {json_patch(path_of(update.api_version, update.plural, update.object), operations)};
}

Requests encode(const CreateVolcanoJob& create, const WriteContext& /*context*/) {
  return {create_request(batch_path("jobs", create.object), create.manifest)};
}

Requests encode(const DeleteVolcanoJob& deletion, const WriteContext& /*context*/) {
  return {delete_in_background(batch_path("jobs", deletion.object), deletion.object)};
}

Requests encode(const DeleteCommand& deletion, const WriteContext& /*context*/) {
  return {delete_in_background(path_of("bus.volcano.sh/v1alpha1", "commands", deletion.object),
                               deletion.object)};
}

Requests encode(const SetCronJobStatus& change, const WriteContext& /*context*/) {
  return {replace_status(batch_path("cronjobs", change.object), change.object,
                         encode_cron_status(change.status, change.object.ns))};
}

Requests encode(const SetFlowStatus& change, const WriteContext& /*context*/) {
  return {replace_status(path_of("flow.volcano.sh/v1alpha1", "jobflows", change.object),
                         change.object, change.json)};
}

Requests encode(const SetVolcanoQueueStatus& change, const WriteContext& /*context*/) {
  return {replace_status(path_of("scheduling.volcano.sh/v1beta1", "queues", change.object),
                         change.object, change.json)};
}

}  // namespace muster::dialects::volcano
