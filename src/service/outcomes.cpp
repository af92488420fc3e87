#include "service/outcomes.h"

#include <algorithm>
#include <string>
#include <variant>
#include <vector>

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <fmt/ranges.h>

#include "dialects/json_edits.h"
#include "formats/editable.h"
#include "model/overloaded.h"

namespace muster::service {
namespace {

using controllers::Outcome;
using formats::Value;

// An admission policy's denial has the reason Invalid too, but its details name a resource ("pods")
// where those of a failed validation name a kind ("Pod").
bool is_failed_validation(const std::string& body) try {
  formats::JsonParser parser;
  const Value status = parser.parse(body);
  const std::string kind = status["details"]["kind"].text();
  return status["reason"].text() == "Invalid" && !kind.empty() && absl::ascii_isupper(kind[0]);
} catch (const formats::InputError&) {
  return false;
}

Outcome::Cause cause_of(const kube::Response& response) {
  using enum Outcome::Cause;
  // No field of the Status tells this from other internal errors.
  if (response.status == 500 && response.body.find("failed calling webhook") != std::string::npos)
    return WebhookUnreachable;
  return response.status == 422 && is_failed_validation(response.body) ? InvalidObject : Other;
}

// An unreachable webhook stops a write before it is stored, although the status is 500.
Outcome::Kind kind_of(int status, Outcome::Cause cause) {
  using enum Outcome::Kind;
  if (status == 404 || status == 409) return Outdated;
  if (status == 429) return Throttled;
  if (cause == Outcome::Cause::WebhookUnreachable) return Refused;
  return status >= 400 && status < 500 && status != 408 ? Refused : Unknown;
}

// A CRD drops an unknown field without an error, and a mutating webhook may undo a change.
Outcome check_kept(const dialects::FieldKeys& field, bool is_kept) {
  if (is_kept) return {};
  return {Outcome::Kind::Refused,
          fmt::format("the API server did not keep {}; its CRD may be too old to have that field",
                      fmt::join(field, "."))};
}

// The object is suspended if any one of the fields is true.
Outcome check_suspension(const Value& object, const std::vector<dialects::FieldKeys>& fields,
                         bool wanted) {
  const auto is_set = [&](const dialects::FieldKeys& field) {
    return dialects::value_at(object, field).boolean().value_or(false);
  };
  return check_kept(fields.at(0), std::ranges::any_of(fields, is_set) == wanted);
}

// Takes the flavor's node selector out of a dry run's result, since the flavor may yet be another.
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
  const Outcome::Cause cause = cause_of(response);
  return {kind_of(response.status, cause), kube::describe(response),
          response.retry_after.value_or(Duration::zero()), cause};
}

Outcome outcome_of(const controllers::Write& write, const kube::Response& response) try {
  if (!response.ok()) return outcome_of(response);
  static thread_local formats::JsonParser parser;
  const auto stored = [&] { return parser.parse(response.body); };
  return std::visit(
      Overloaded{
          [&](const dialects::SetSuspended& change) {
            return check_suspension(stored(), change.endpoint.api->suspend_at, change.suspended);
          },
          [&](const dialects::EditJob& edit) {
            return check_suspension(stored(), {dialects::FieldKeys{"spec", "suspend"}},
                                    !edit.resumes);
          },
          [&](const dialects::SetWorkloadStatus& change) {
            if (!change.sets_admission) return Outcome{};
            const bool has_admission = static_cast<bool>(stored()["status"]["admission"]);
            return check_kept({"status", "admission"},
                              has_admission == change.status.admission.has_value());
          },
          [&](const dialects::DryRunPod& dry_run) {
            const Value pod = parser.parse(without_flavor(response.body, dry_run.pod));
            return Outcome{.admitted = CopyOnWrite(dialects::decode_pod_template(pod))};
          },
          [](const auto& /*write*/) { return Outcome{}; },
      },
      static_cast<const dialects::WriteVariant&>(write.action));
} catch (const formats::InputError& error) {
  return {Outcome::Kind::Unknown, error.what()};
}

}  // namespace muster::service
