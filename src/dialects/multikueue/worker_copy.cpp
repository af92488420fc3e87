#include "dialects/multikueue/worker_copy.h"

#include <boost/json/serialize.hpp>

#include "dialects/fields.h"
#include "dialects/json_edits.h"
#include "dialects/multikueue/bid.h"
#include "dialects/multikueue/dispatch_source.h"
#include "dialects/volcano/job.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;
using formats::Value;

void erase_everywhere(json::value& value, std::initializer_list<std::string_view> keys) {
  if (json::array* list = value.if_array()) {
    for (json::value& item : *list) erase_everywhere(item, keys);
  } else if (json::object* mapping = value.if_object()) {
    for (const std::string_view key : keys) mapping->erase(key);
    for (json::key_value_pair& field : *mapping) erase_everywhere(field.value(), keys);
  }
}

// The API server derives the selector from the Job's uid, and rejects one derived from another uid.
void drop_generated_selector(json::value& job) {
  mapping_at(job, {"spec"}).erase("selector");
  for (json::object* labels : {&mapping_at(job, {"metadata", "labels"}),
                               &mapping_at(job, {"spec", "template", "metadata", "labels"})}) {
    labels->erase("controller-uid");
    labels->erase("batch.kubernetes.io/controller-uid");
  }
}

// The API server lets none of a Job's counts decrease, nor its start time change while it runs.
json::value job_status(const OwnerObject& job, const Value& own, const WorkerCopy* copy, Time now) {
  formats::JsonParser parser;
  json::value status = copy ? copy_of(parser.parse(copy->status)) : json::object();
  json::object& fields = mapping_at(status, {});
  for (const char* count : {"succeeded", "failed"}) {
    const json::value* theirs = fields.if_contains(count);
    const int64_t ours = own[count].integer().value_or(0);
    if (ours > (theirs && theirs->is_int64() ? theirs->get_int64() : 0)) fields[count] = ours;
  }
  if (!job.suspended && own["startTime"]) fields["startTime"] = own["startTime"].text();
  if (copy) return status;
  fields["conditions"].emplace_array().push_back(
      has_condition(own, "Suspended") ? copy_of(find_condition(own, "Suspended"))
                                      : json::object{{"type", "Suspended"},
                                                     {"status", "True"},
                                                     {"reason", "JobSuspended"},
                                                     {"message", "Job is in no worker cluster"},
                                                     {"lastProbeTime", format_time(now)},
                                                     {"lastTransitionTime", format_time(now)}});
  return status;
}

}  // namespace

std::optional<WorkerCopy> as_worker_copy(Object& object) {
  const OwnerObject* work = as_owner_object(object);
  if (!work || !work->dispatch_source || work->dispatch_source->original.empty())
    return std::nullopt;
  WorkerCopy copy{work->metadata,
                  work->endpoint,
                  work->dispatch_source->original,
                  work->dispatch_source->sent_to,
                  work->dispatch_source->status,
                  work->phase,
                  !work->suspended};
  if (const auto* framework = std::get_if<FrameworkJob>(&object);
      framework && framework->volcano_job)
    copy.has_started = framework->volcano_job->status.phase > volcano::JobPhase::Pending;
  copy.has_started |= copy.ended();
  return copy;
}

std::string copy_manifest(const OwnerObject& work, const DispatchTarget& dispatch) {
  formats::JsonParser parser;
  const Value source = parser.parse(work.dispatch_source->manifest);
  const ApiResource& api = *work.endpoint.api;
  json::value copy = json::object{{"apiVersion", work.endpoint.api_version()},
                                  {"kind", api.kind},
                                  {"metadata",
                                   {{"name", work.metadata.name},
                                    {"namespace", work.metadata.ns},
                                    {"labels", copy_of(source["metadata"]["labels"])},
                                    {"annotations", copy_of(source["metadata"]["annotations"])}}},
                                  {"spec", copy_of(source["spec"])}};
  // The manager has already waited for dependencies. The TTL goes because a copy that deleted
  // itself could be mistaken for a lost one.
  erase_everywhere(copy, {"muster.dev/depends-on", kReleasedAnnotation, "ttlSecondsAfterFinished",
                          "kubectl.kubernetes.io/last-applied-configuration"});
  if (api.type == kJobOwner && !source["spec"]["manualSelector"].boolean().value_or(false))
    drop_generated_selector(copy);
  if (const std::span keys = api.managed_by_at; !keys.empty())
    mapping_at(field_at(copy, keys.first(keys.size() - 1)), {}).erase(keys.back());
  for (const FieldKeys& field : api.suspend_at) {
    if (work.suspendable) field_at(copy, field) = true;
  }

  json::object& labels = mapping_at(copy, {"metadata", "labels"});
  labels[kQueueNameLabel] = dispatch.queue;
  labels[kOriginLabel] = dispatch.origin;
  json::object& annotations = mapping_at(copy, {"metadata", "annotations"});
  annotations[kOriginalAnnotation] = work.metadata.uid;
  annotations.erase(kBidAnnotation);
  annotations[dispatch.cluster.empty() ? kBidAnnotation : kSentToAnnotation] = dispatch.cluster;
  return json::serialize(copy);
}

std::string mirrored_status(const OwnerObject& work, const WorkerCopy* copy, Time now) {
  if (work.type() != kJobOwner) return copy ? copy->status : "{}";
  formats::JsonParser parser;
  return json::serialize(job_status(work, parser.parse(work.dispatch_source->status), copy, now));
}

bool same_json(std::string_view left, std::string_view right) {
  formats::JsonParser parser;
  const json::value first = copy_of(parser.parse(left));
  return first == copy_of(parser.parse(right));
}

}  // namespace muster::dialects
