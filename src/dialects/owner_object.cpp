#include "dialects/owner_object.h"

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

formats::Value value_at(formats::Value top, const FieldKeys& keys) {
  for (const std::string& key : keys) top = top[key];
  return top;
}

ApiResource::ApiResource(std::string kind_name, std::string group_name, std::string plural_name,
                         std::vector<FieldKeys> suspend, FieldKeys managed_by)
    : kind(std::move(kind_name)),
      group(std::move(group_name)),
      plural(std::move(plural_name)),
      type(group.empty() ? kind : kind + '.' + group),
      suspend_at(std::move(suspend)),
      managed_by_at(std::move(managed_by)) {}

// The queue is read first, so that an error in another field cannot let the work bypass it.
void decode_owner_metadata(const formats::Value& object, const TimingOptions& of_template,
                           OwnerObject& into) {
  into.queue_request = decode_queue_request(object["metadata"]);
  const formats::Value annotations = object["metadata"]["annotations"];
  into.owner = decode_controller(object);
  into.labels = decode_labels(object["metadata"]["labels"]);
  into.preemptable = is_preemptable(object["metadata"]);
  into.generation = object["metadata"]["generation"].integer().value_or(0);
  into.suspended_by_us = static_cast<bool>(annotations[kReleasedAnnotation]);
  const formats::Value least = annotations["scheduling.volcano.sh/group-min-member"];
  if (!absl::SimpleAtoi(least.text(), &into.group_min_members) || into.group_min_members < 2)
    into.group_min_members = 0;
  into.timing_options = decode_timing_options(annotations, of_template);
}

std::string decode_version(const formats::Value& object) {
  const std::string whole = object["apiVersion"].text();
  return whole.substr(whole.find('/') + 1);
}

}  // namespace muster::dialects
