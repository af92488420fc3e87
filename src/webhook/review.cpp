#include "webhook/review.h"

#include <boost/json/value.hpp>

#include "dialects/dispatch/bid.h"
#include "dialects/kinds.h"
#include "webhook/patch.h"

namespace muster::webhook {
namespace {

namespace json = boost::json;
using dialects::Intake;
using dialects::Keys;
using objects::Value;

void patch_pods(const Keys& at, const Intake& intake, Patch& patch) {
  if (!intake.scheduler.empty())
    patch.set(at, {"spec", "schedulerName"}, json::string(intake.scheduler));
  if (intake.holds)
    patch.append(at, {"spec", "schedulingGates"}, json::object{{"name", dialects::kAdmissionGate}});
}

void patch_owner(const dialects::Submission& owner, const Intake& intake, Patch& patch) {
  if (!intake.queue.empty())
    patch.set({"metadata", "labels"}, {dialects::kQueueNameLabel}, json::string(intake.queue));
  if (!intake.holds) return;
  for (const Keys& field : owner.endpoint.api->suspend_at) patch.set(field, {}, true);
}

// Its JobSet gets the label, and so an intake. The API server drops the field that its version
// lacks. A manager may have only one patch, which an exported TrainJob has already.
void label_job_set(const std::string& queue, Patch& patch) {
  patch.set({"spec", "labels"}, {dialects::kQueueNameLabel}, json::string(queue));
  const Keys own = patch.item_with({"spec", "runtimePatches"}, "manager", "kueue.x-k8s.io/manager");
  patch.set(own,
            {"trainingRuntimeSpec", "template", "metadata", "labels", dialects::kQueueNameLabel},
            json::string(queue));
}

void refuse(const std::string& problem, json::object& response) {
  response["allowed"] = false;
  response["status"] = {{"code", 422}, {"message", problem}};
}

// With no roles to label, and no way to be suspended, its pods would start with no quota.
bool would_leave_its_queue(const dialects::Framework& framework) {
  return !framework.queueing.queue.empty() && !framework.problem.empty() &&
         framework.roles.empty() && !framework.suspendable && !framework.volcano_job;
}

void patch_framework(dialects::Framework framework, const Intake& intake, const Settings& settings,
                     Patch& patch) {
  patch_owner(framework, intake, patch);
  std::string& queue = framework.queueing.queue;
  if (!intake.queue.empty()) queue = intake.queue;
  if (queue.empty()) return;
  if (framework.draft) label_job_set(queue, patch);
  for (const dialects::Role& role : framework.roles) {
    const Intake own = dialects::intake_of(framework, role, settings);
    if (role.has_default_template) {
      objects::JsonParser parser;
      patch.set(role.template_at, {}, dialects::copy_of(parser.parse(*role.pods.source)));
    }
    patch_pods(role.template_at, own, patch);
    if (own.queue.empty()) continue;
    patch.set(role.labels_at, {dialects::kQueueNameLabel}, json::string(own.queue));
  }
}

// A kubelet asks a plugin or a driver only for what a container names.
void name_fraction(const dialects::Pod& pod, const Settings& settings, Patch& patch) {
  const dialects::CardWish* cards = pod.spec.common->cards.get();
  if (!cards || !cards->is_fraction) return;
  const std::string count = std::to_string(cards->devices.requests[0][0].count);
  for (const char* list : {"limits", "requests"}) {
    patch.set({"spec", "containers", std::to_string(cards->fraction_container)},
              {"resources", list, dialects::fraction_resource(settings.fraction_class)},
              json::string(count));
  }
}

// Its pods are the worker's to edit. Returns whether it was delegated.
bool delegate(const dialects::Submission& work, const Intake& intake, const Counsel& counsel,
              Patch& patch) {
  const std::string& queue = intake.queue.empty() ? work.queueing.queue : intake.queue;
  if (!work.passport || !intake.holds || !counsel.dispatches(work.metadata.space, queue))
    return false;
  patch_owner(work, intake, patch);
  patch.set(work.endpoint.api->managed_by_at, {}, json::string(dialects::kDispatchController));
  return true;
}

// The bid is for the work as it would be stored, so it is decoded again with the patch.
void add_bid(const dialects::Kind& kind, const Counsel& counsel, Patch& patch) {
  objects::JsonParser parser;
  dialects::Object work = kind.decode(parser.parse(patch.result()));
  if (!dialects::submission_in(work)) return;
  patch.set({"metadata", "annotations"}, {dialects::kBidAnnotation},
            json::string(counsel.bid(std::move(work))));
}

}  // namespace

std::string review(std::string_view body, const Settings& settings,
                   const dialects::Catalog& catalog, dialects::Unlabelled unlabelled,
                   const Counsel& counsel) {
  objects::JsonParser parser;
  const Value request = parser.parse(body)["request"];
  const Value manifest = request["object"];
  json::object response = {{"uid", request["uid"].text()}, {"allowed", true}};
  Patch patch(manifest);
  if (const dialects::Kind* kind = catalog.find(manifest)) {
    const dialects::Object object = kind->decode(manifest);
    const dialects::JobKinds& kinds = catalog.job_kinds();
    if (const auto* job = std::get_if<dialects::Job>(&object)) {
      const Intake intake = dialects::intake_of(*job, settings, unlabelled, kinds);
      if (!delegate(*job, intake, counsel, patch)) {
        patch_owner(*job, intake, patch);
        patch_pods({"spec", "template"}, {.scheduler = intake.scheduler}, patch);
      }
    } else if (const auto* framework = std::get_if<dialects::Framework>(&object)) {
      const Intake intake = dialects::intake_of(*framework, unlabelled, kinds);
      if (would_leave_its_queue(*framework)) {
        refuse(framework->problem, response);
      } else if (!delegate(*framework, intake, counsel, patch)) {
        patch_framework(*framework, intake, settings, patch);
      }
    } else if (const auto* pod = std::get_if<dialects::Pod>(&object)) {
      patch_pods({}, dialects::intake_of(*pod, settings), patch);
      name_fraction(*pod, settings, patch);
    } else if (const std::string& problem = dialects::problem_of(object);
               !problem.empty() && !dialects::metadata_of(object).deleting) {
      refuse(problem, response);
    }
    if (request["dryRun"].boolean().value_or(false) &&
        manifest["metadata"]["annotations"][dialects::kBidAnnotation])
      add_bid(*kind, counsel, patch);
  } else if (const std::string warning = catalog.version_warning(manifest); !warning.empty()) {
    response["warnings"].emplace_array().emplace_back(warning);
  }
  return patch.answer(std::move(response));
}

}  // namespace muster::webhook
