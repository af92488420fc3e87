#include "dialects/muster/simulation_annotations.h"

#include <absl/strings/str_split.h>

#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::Value;

std::optional<Duration> time_in(const Value& object, std::string_view annotation) {
  return decode_duration(object["metadata"]["annotations"][annotation]);
}

}  // namespace

CopyOnWrite<SimulatedBehavior> decode_simulated_behavior(const Value& object) {
  const Value annotations = object["metadata"]["annotations"];
  return CopyOnWrite<SimulatedBehavior>::unless_default(
      {decode_int32(annotations[kExitCodeOnStop], 0, UINT8_MAX,
                    SimulatedBehavior{}.exit_code_on_stop),
       annotations[kCannotStart].text()});
}

SimulationAnnotations decode_simulation_annotations(const Value& object) {
  SimulationAnnotations simulation_annotations{
      .submit_at = time_in(object, "muster.dev/submit-at").value_or(Duration{}),
      .delete_at = time_in(object, "muster.dev/delete-at"),
      .runs_for = time_in(object, kRunsFor)};
  // A malformed template is skipped here, because the object's own decoder reports it.
  Value inner = object;
  for (const char* key : {"spec", "template", "metadata", "annotations"})
    inner = inner.is_object() ? inner[key] : Value();
  if (!simulation_annotations.runs_for && inner.is_object())
    simulation_annotations.runs_for = decode_duration(inner[kRunsFor]);
  if (const Value list = object["metadata"]["annotations"]["muster.dev/in-clusters"])
    simulation_annotations.clusters =
        absl::StrSplit(list.text(), absl::ByAnyChar(",; \t\r\n"), absl::SkipEmpty());
  if (simulation_annotations.delete_at &&
      simulation_annotations.delete_at < simulation_annotations.submit_at) {
    throw formats::InputError("muster.dev/delete-at is earlier than muster.dev/submit-at");
  }
  return simulation_annotations;
}

}  // namespace muster::dialects
