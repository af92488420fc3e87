// What the API server's answer says of a write.
#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "formats/editable.h"
#include "model/overloaded.h"
#include "service/requests.h"

namespace muster::service {
namespace {

using controllers::Outcome;
using formats::Value;

// A webhook that is out of reach stops a write before it is stored, though the status says 500.
Outcome::Kind kind_of(const kube::Response& response) {
  using enum Outcome::Kind;
  const int status = response.status;
  if (status == 404 || status == 409) return Outdated;
  if (status == 429) return Throttled;
  if (status == 500 && response.body.find("failed calling webhook") != std::string::npos)
    return Refused;
  return status >= 400 && status < 500 && status != 408 ? Refused : Unknown;
}

// A CRD drops a field that it lacks without an error, and a webhook may put one back.
Outcome check_kept(const dialects::FieldKeys& field, bool is_kept) {
  if (is_kept) return {};
  return {Outcome::Kind::Refused,
          fmt::format("the API server did not keep {}; its CRD may be too old to have that field",
                      fmt::join(field, "."))};
}

// Any one of the fields suspends the object.
Outcome check_suspension(const Value& object, const std::vector<dialects::FieldKeys>& fields,
                         bool wanted) {
  const auto is_set = [&](const dialects::FieldKeys& field) {
    return dialects::value_at(object, field).boolean().value_or(false);
  };
  return check_kept(fields.at(0), std::ranges::any_of(fields, is_set) == wanted);
}

std::string without_flavor(const std::string& answer, const dialects::DryRunRequest& dry_run) {
  boost::json::value pod = formats::parse_editable(answer);
  for (const auto& [key, value] : dry_run.node_selector) {
    if (!dry_run.pods.common->node_selector.find(key))
      dialects::mapping_at(pod, {"spec", "nodeSelector"}).erase(key);
  }
  return boost::json::serialize(pod);
}

}  // namespace

Outcome outcome_of(const kube::Response& response) {
  if (response.ok()) return {};
  return {kind_of(response), kube::describe(response),
          response.retry_after.value_or(Duration::zero())};
}

Outcome outcome_of(const controllers::Write& write, const kube::Response& response) try {
  if (!response.ok()) return outcome_of(response);
  static thread_local formats::JsonParser parser;
  const auto stored = [&] { return parser.parse(response.body); };
  return std::visit(
      Overloaded{
          [&](const controllers::SetSuspended& change) {
            return check_suspension(stored(), change.endpoint.api->suspend_at, change.suspended);
          },
          [&](const controllers::EditJob& edit) {
            return check_suspension(stored(), {dialects::FieldKeys{"spec", "suspend"}},
                                    !edit.resumes);
          },
          [&](const controllers::SetWorkloadStatus& change) {
            if (!change.sets_admission) return Outcome{};
            const bool has_admission = static_cast<bool>(stored()["status"]["admission"]);
            return check_kept({"status", "admission"},
                              has_admission == change.status.admission.has_value());
          },
          [&](const controllers::DryRunPod& dry_run) {
            const Value pod = parser.parse(without_flavor(response.body, dry_run.pod));
            return Outcome{.admitted = CopyOnWrite(dialects::decode_pod_template(pod))};
          },
          [](const auto& /*write*/) { return Outcome{}; },
      },
      static_cast<const controllers::WriteVariant&>(write.any_write));
} catch (const formats::InputError& error) {
  return {Outcome::Kind::Unknown, error.what()};
}

}  // namespace muster::service
