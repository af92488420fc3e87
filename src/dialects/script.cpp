#include "dialects/script.h"

#include <fmt/format.h>

namespace muster::dialects {
namespace {

using objects::Value;

std::optional<Duration> decode_duration(const Value& object, std::string_view annotation) {
  const Value value = object["metadata"]["annotations"][annotation];
  if (!value) return std::nullopt;
  const std::optional<Duration> duration = parse_duration(value.text());
  if (!duration)
    value.reject(fmt::format("\"{}\" is not a time such as 90s or 1h30m", value.text()));
  return duration;
}

}  // namespace

Script decode_script(const Value& object) {
  Script script{.submit_at = decode_duration(object, "muster.dev/submit-at").value_or(Duration{}),
                .delete_at = decode_duration(object, "muster.dev/delete-at"),
                .runs_for = decode_duration(object, kRunsFor)};
  if (const Value spec = object["spec"]; !script.runs_for && spec.is_object()) {
    script.runs_for = decode_duration(spec["template"], kRunsFor);
  }
  if (script.delete_at && script.delete_at < script.submit_at) {
    throw objects::InputError("muster.dev/delete-at is earlier than muster.dev/submit-at");
  }
  return script;
}

}  // namespace muster::dialects
