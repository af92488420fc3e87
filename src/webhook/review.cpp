#include "webhook/review.h"

#include <absl/strings/escaping.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

#include "dialects/kinds.h"

namespace muster::webhook {
namespace {

namespace json = boost::json;
using dialects::Intake;
using objects::Value;

void add(json::array& patch, std::string_view path, json::value value) {
  patch.push_back(json::object{{"op", "add"}, {"path", path}, {"value", std::move(value)}});
}

json::array patch_job(const Value& job, const Intake& intake) {
  json::array patch;
  if (!intake.queue.empty()) {
    if (!job["metadata"]["labels"]) add(patch, "/metadata/labels", json::object());
    add(patch, "/metadata/labels/kueue.x-k8s.io~1queue-name", json::string(intake.queue));
  }
  if (!intake.scheduler.empty())
    add(patch, "/spec/template/spec/schedulerName", json::string(intake.scheduler));
  if (intake.holds) add(patch, "/spec/suspend", true);
  return patch;
}

json::array patch_pod(const Value& pod, const Intake& intake) {
  json::array patch;
  if (!intake.scheduler.empty()) add(patch, "/spec/schedulerName", json::string(intake.scheduler));
  if (!intake.holds) return patch;
  if (!pod["spec"]["schedulingGates"]) add(patch, "/spec/schedulingGates", json::array());
  add(patch, "/spec/schedulingGates/-", json::object{{"name", dialects::kAdmissionGate}});
  return patch;
}

}  // namespace

std::string review(std::string_view body, const Settings& settings,
                   dialects::Unlabelled unlabelled) {
  objects::JsonParser parser;
  const Value request = parser.parse(body)["request"];
  const Value manifest = request["object"];
  json::object response = {{"uid", request["uid"].text()}, {"allowed", true}};
  json::array patch;
  if (const dialects::Kind* kind = dialects::find_kind(manifest)) {
    const dialects::Object object = kind->decode(manifest);
    if (const auto* job = std::get_if<dialects::Job>(&object)) {
      patch = patch_job(manifest, dialects::intake_of(*job, settings, unlabelled));
    } else if (const auto* pod = std::get_if<dialects::Pod>(&object)) {
      patch = patch_pod(manifest, dialects::intake_of(*pod, settings));
    } else if (const std::string& problem = dialects::problem_of(object);
               !problem.empty() && !dialects::metadata_of(object).deleting) {
      response["allowed"] = false;
      response["status"] = {{"code", 422}, {"message", problem}};
    }
  }
  if (!patch.empty()) {
    response["patchType"] = "JSONPatch";
    response["patch"] = absl::Base64Escape(json::serialize(patch));
  }
  return json::serialize(json::object{{"apiVersion", "admission.k8s.io/v1"},
                                      {"kind", "AdmissionReview"},
                                      {"response", std::move(response)}});
}

}  // namespace muster::webhook
