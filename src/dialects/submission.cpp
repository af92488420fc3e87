#include "dialects/submission.h"

#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>

#include "dialects/fields.h"

namespace muster::dialects {

std::string json_pointer(std::span<const std::string> keys) {
  std::string pointer;
  for (const std::string& key : keys)
    pointer += '/' + absl::StrReplaceAll(key, {{"~", "~0"}, {"/", "~1"}});
  return pointer;
}

objects::Value value_at(objects::Value top, const Keys& keys) {
  for (const std::string& key : keys) top = top[key];
  return top;
}

Api::Api(std::string kind_name, std::string group_name, std::string plural_name,
         std::vector<Keys> suspend, Keys managed_by)
    : kind(std::move(kind_name)),
      group(std::move(group_name)),
      plural(std::move(plural_name)),
      type(group.empty() ? kind : kind + '.' + group),
      suspend_at(std::move(suspend)),
      managed_by_at(std::move(managed_by)) {}

// The queue comes first, so that no fault in the rest lets the work go round it.
void decode_terms(const objects::Value& object, const TimeWishes& of_template, Submission& into) {
  into.queueing = decode_queueing(object["metadata"]);
  const objects::Value annotations = object["metadata"]["annotations"];
  into.owner = decode_controller(object);
  into.labels = decode_labels(object["metadata"]["labels"]);
  into.preemptable = is_preemptable(object["metadata"]);
  into.generation = object["metadata"]["generation"].integer().value_or(0);
  into.released = static_cast<bool>(annotations[kReleasedAnnotation]);
  const objects::Value least = annotations["scheduling.volcano.sh/group-min-member"];
  if (!absl::SimpleAtoi(least.text(), &into.least_members) || into.least_members < 2)
    into.least_members = 0;
  into.time_wishes = decode_time_wishes(annotations, of_template);
}

std::string decode_version(const objects::Value& object) {
  const std::string whole = object["apiVersion"].text();
  return whole.substr(whole.find('/') + 1);
}

}  // namespace muster::dialects
