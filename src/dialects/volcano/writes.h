#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "dialects/object_meta.h"
#include "dialects/volcano/cron_job.h"
#include "dialects/volcano/job.h"
#include "dialects/volcano/job_children.h"
#include "dialects/write_context.h"

// The writes of Muster's controllers for Volcano's kinds. dialects/writes.h has the rules that all
// writes follow. All but SetJobStatus apply to any version of their object.
namespace muster::dialects::volcano {

struct SetJobStatus {
  static constexpr std::string_view kMetricLabel = "job_status";

  ObjectMeta object;
  std::shared_ptr<const VolcanoJob> job;
  VolcanoJobStatus status;
};

// Creates one pod of a Job's task.
struct CreateTaskPod {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string manifest;   // as JSON
  std::string owner_uid;  // the Job's
};

// Creates an object that a Job's pods need, such as its PodGroup, Service or Secret.
struct CreateJobResource {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string api_version;
  std::string plural;
  std::string manifest;  // as JSON
};

// Follows a CreateJobResource whose object exists already. Fails unless the object's first owner is
// the Job, and otherwise replaces the top-level `field`, if one is named.
struct UpdateJobResource {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string api_version;
  std::string plural;
  std::string owner_uid;
  std::string field = {};
  std::string json = {};  // the field's value
};

// Creates the Job of a CronJob's run or of a JobFlow's step.
struct CreateVolcanoJob {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string manifest;   // as JSON
  std::string owner_uid;  // the CronJob's or the JobFlow's
};

struct DeleteVolcanoJob {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string owner_uid = {};  // not sent; the controller finds the owner by it
};

// Deletes a Command that has been carried out.
struct DeleteCommand {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
};

struct SetCronJobStatus {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  CronStatus status;
};

struct SetFlowStatus {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string json;
};

struct SetVolcanoQueueStatus {
  static constexpr std::string_view kMetricLabel = "manage";

  ObjectMeta object;
  std::string json;
};

// The writes for a child of `owner`, in the owner's namespace.
CreateTaskPod create_pod(const ChildManifest& pod, const ObjectMeta& owner);
CreateVolcanoJob create_job(const ChildManifest& job, const ObjectMeta& owner);
CreateJobResource create_resource(const ChildManifest& resource, const ObjectMeta& owner);
UpdateJobResource update_resource(const ChildManifest& resource, const ObjectMeta& owner);

Requests encode(const SetJobStatus& change, const WriteContext& context);
Requests encode(const CreateTaskPod& create, const WriteContext& context);
Requests encode(const CreateJobResource& create, const WriteContext& context);
Requests encode(const UpdateJobResource& update, const WriteContext& context);
Requests encode(const CreateVolcanoJob& create, const WriteContext& context);
Requests encode(const DeleteVolcanoJob& deletion, const WriteContext& context);
Requests encode(const DeleteCommand& deletion, const WriteContext& context);
Requests encode(const SetCronJobStatus& change, const WriteContext& context);
Requests encode(const SetFlowStatus& change, const WriteContext& context);
Requests encode(const SetVolcanoQueueStatus& change, const WriteContext& context);

}  // namespace muster::dialects::volcano
