#include "service/webhook/review.h"

#include <boost/json/value.hpp>

#include "dialects/catalog.h"
#include "dialects/json_edits.h"
#include "dialects/multikueue/bid.h"
#include "service/webhook/json_patch.h"

namespace muster::webhook {
namespace {

namespace json = boost::json;
using dialects::Defaulting;
using dialects::FieldKeys;
using formats::Value;

void patch_pods(const FieldKeys& at, const Defaulting& defaulting, JsonPatch& patch) {
  if (!defaulting.scheduler.empty())
    patch.set(at, {"spec", "schedulerName"}, json::string(defaulting.scheduler));
  if (defaulting.holds)
    patch.append(at, {"spec", "schedulingGates"}, json::object{{"name", dialects::kAdmissionGate}});
}

void patch_owner(const dialects::OwnerObject& owner, const Defaulting& defaulting,
                 JsonPatch& patch) {
  if (!defaulting.queue.empty())
    patch.set({"metadata", "labels"}, {dialects::kQueueNameLabel}, json::string(defaulting.queue));
  if (!defaulting.holds) return;
  for (const FieldKeys& field : owner.endpoint.api->suspend_at) patch.set(field, {}, true);
}

// Makes a TrainJob pass its queue label to its JobSet, which the webhook then defaults. Both
// versions' fields are set, and the API server drops the one that it lacks. The patch is merged
// into the manager's entry, because a manager may have only one and an exported TrainJob has it
// already.
void label_job_set(const std::string& queue, JsonPatch& patch) {
  patch.set({"spec", "labels"}, {dialects::kQueueNameLabel}, json::string(queue));
  const FieldKeys own =
      patch.item_with({"spec", "runtimePatches"}, "manager", "kueue.x-k8s.io/manager");
  patch.set(own,
            {"trainingRuntimeSpec", "template", "metadata", "labels", dialects::kQueueNameLabel},
            json::string(queue));
}

void refuse(const std::string& error, json::object& response) {
  response["allowed"] = false;
  response["status"] = {{"code", 422}, {"message", error}};
}

// An unreadable job that has no roles to label and cannot be suspended would start its pods without
// quota.
bool would_leave_its_queue(const dialects::FrameworkJob& framework) {
  return !framework.queue_request.queue.empty() && !framework.error.empty() &&
         framework.roles.empty() && !framework.suspendable && !framework.volcano_job;
}

void patch_framework(dialects::FrameworkJob framework, const Defaulting& defaulting,
                     const Settings& settings, JsonPatch& patch) {
  patch_owner(framework, defaulting, patch);
  std::string& queue = framework.queue_request.queue;
  if (!defaulting.queue.empty()) queue = defaulting.queue;
  if (queue.empty()) return;
  if (framework.train_job_json) label_job_set(queue, patch);
  for (const dialects::Role& role : framework.roles) {
    const Defaulting own = dialects::defaulting_for(framework, role, settings);
    if (role.has_default_template) {
      formats::JsonParser parser;
      patch.set(role.template_at, {}, dialects::copy_of(parser.parse(*role.pods.source)));
    }
    patch_pods(role.template_at, own, patch);
    if (own.queue.empty()) continue;
    patch.set(role.labels_at, {dialects::kQueueNameLabel}, json::string(own.queue));
  }
}

// Adds the resource for a GPU fraction to the container, because a kubelet asks a device plugin or
// driver only for what a container requests.
void name_fraction(const dialects::Pod& pod, const Settings& settings, JsonPatch& patch) {
  const dialects::SharedGpuRequest* cards = pod.spec.common->cards.get();
  if (!cards || !cards->is_fraction) return;
  const std::string count = std::to_string(cards->devices.requests[0][0].count);
  for (const char* list : {"limits", "requests"}) {
    patch.set({"spec", "containers", std::to_string(cards->fraction_container)},
              {"resources", list, dialects::fraction_resource(settings.fraction_class)},
              json::string(count));
  }
}

// Hands a job of a MultiKueue queue to the dispatcher, and leaves its pod templates for the worker
// to edit. Returns whether it did so.
bool delegate(const dialects::OwnerObject& work, const Defaulting& defaulting,
              const SchedulerHooks& hooks, JsonPatch& patch) {
  const std::string& queue = defaulting.queue.empty() ? work.queue_request.queue : defaulting.queue;
  if (!work.dispatch_source || !defaulting.holds || !hooks.dispatches(work.metadata.ns, queue))
    return false;
  patch_owner(work, defaulting, patch);
  patch.set(work.endpoint.api->managed_by_at, {}, json::string(dialects::kDispatchController));
  return true;
}

// The bid must be for the object as it would be stored, so the patched object is decoded again.
void add_bid(const dialects::Kind& kind, const SchedulerHooks& hooks, JsonPatch& patch) {
  formats::JsonParser parser;
  dialects::Object work = kind.decode(parser.parse(patch.result()));
  if (!dialects::as_owner_object(work)) return;
  patch.set({"metadata", "annotations"}, {dialects::kBidAnnotation},
            json::string(hooks.bid(std::move(work))));
}

}  // namespace

std::string review(std::string_view body, const Settings& settings,
                   const dialects::Catalog& catalog, dialects::UnlabelledPolicy unlabelled,
                   const SchedulerHooks& hooks) {
  formats::JsonParser parser;
  const Value request = parser.parse(body)["request"];
  const Value manifest = request["object"];
  json::object response = {{"uid", request["uid"].text()}, {"allowed", true}};
  JsonPatch patch(manifest);
  if (const dialects::Kind* kind = catalog.find(manifest)) {
    const dialects::Object object = kind->decode(manifest);
    const dialects::JobKinds& kinds = catalog.job_kinds();
    if (const auto* job = std::get_if<dialects::Job>(&object)) {
      const Defaulting defaulting = dialects::defaulting_for(*job, settings, unlabelled, kinds);
      if (!delegate(*job, defaulting, hooks, patch)) {
        patch_owner(*job, defaulting, patch);
        patch_pods({"spec", "template"}, {.scheduler = defaulting.scheduler}, patch);
      }
    } else if (const auto* framework = std::get_if<dialects::FrameworkJob>(&object)) {
      const Defaulting defaulting = dialects::defaulting_for(*framework, unlabelled, kinds);
      if (would_leave_its_queue(*framework)) {
        refuse(framework->error, response);
      } else if (!delegate(*framework, defaulting, hooks, patch)) {
        patch_framework(*framework, defaulting, settings, patch);
      }
    } else if (const auto* pod = std::get_if<dialects::Pod>(&object)) {
      patch_pods({}, dialects::defaulting_for(*pod, settings), patch);
      name_fraction(*pod, settings, patch);
    } else if (const std::string& error = dialects::error_of(object);
               !error.empty() && !dialects::metadata_of(object).deleting) {
      refuse(error, response);
    }
    if (request["dryRun"].boolean().value_or(false) &&
        manifest["metadata"]["annotations"][dialects::kBidAnnotation])
      add_bid(*kind, hooks, patch);
  } else if (const std::string warning = catalog.version_warning(manifest); !warning.empty()) {
    response["warnings"].emplace_array().emplace_back(warning);
  }
  return patch.answer(std::move(response));
}

}  // namespace muster::webhook
