#include "webhook/review.h"

#include <boost/json/value.hpp>

#include "dialects/frameworks/json_edits.h"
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
  if (intake.holds) patch.set(owner.endpoint.api->suspend_at, {}, true);
}

// Its JobSet gets the label, and so an intake. The API server drops the field that its version
// lacks.
void label_job_set(const std::string& queue, Patch& patch) {
  patch.set({"spec", "labels"}, {dialects::kQueueNameLabel}, json::string(queue));
  json::value change = json::object{{"manager", "kueue.x-k8s.io/manager"}};
  dialects::mapping_at(change, {"trainingRuntimeSpec", "template", "metadata",
                                "labels"})[dialects::kQueueNameLabel] = queue;
  patch.append({"spec", "runtimePatches"}, {}, change);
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
    patch_pods(role.template_at, own, patch);
    if (own.queue.empty()) continue;
    patch.set(role.labels_at, {dialects::kQueueNameLabel}, json::string(own.queue));
  }
}

// A kubelet asks a plugin or a driver only for what a container names.
void name_fraction(const dialects::Pod& pod, const Settings& settings, Patch& patch) {
  const dialects::CardWish* cards = pod.spec.cards.get();
  if (!cards || !cards->is_fraction) return;
  const std::string count = std::to_string(cards->devices.requests[0][0].count);
  for (const char* list : {"limits", "requests"}) {
    patch.set({"spec", "containers", std::to_string(cards->fraction_container)},
              {"resources", list, dialects::fraction_resource(settings.fraction_class)},
              json::string(count));
  }
}

}  // namespace

std::string review(std::string_view body, const Settings& settings,
                   const dialects::Catalog& catalog, dialects::Unlabelled unlabelled) {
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
      patch_owner(*job, intake, patch);
      patch_pods({"spec", "template"}, {.scheduler = intake.scheduler}, patch);
    } else if (const auto* framework = std::get_if<dialects::Framework>(&object)) {
      patch_framework(*framework, dialects::intake_of(*framework, unlabelled, kinds), settings,
                      patch);
    } else if (const auto* pod = std::get_if<dialects::Pod>(&object)) {
      patch_pods({}, dialects::intake_of(*pod, settings), patch);
      name_fraction(*pod, settings, patch);
    } else if (const std::string& problem = dialects::problem_of(object);
               !problem.empty() && !dialects::metadata_of(object).deleting) {
      response["allowed"] = false;
      response["status"] = {{"code", 422}, {"message", problem}};
    }
  }
  return patch.answer(std::move(response));
}

}  // namespace muster::webhook
