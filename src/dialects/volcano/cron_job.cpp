#include "dialects/volcano/cron_job.h"

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/fields.h"
#include "dialects/json_edits.h"
#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {
namespace {

using formats::InputError;
using formats::Value;

// A Job's name is up to eleven characters longer than its CronJob's, and must fit in a label.
constexpr size_t kLongestCronName = 52;

CronStatus decode_cron_status(const Value& fields) {
  CronStatus status{.last_scheduled = parse_time(fields["lastScheduleTime"].text()),
                    .last_succeeded = parse_time(fields["lastSuccessfulTime"].text())};
  for (const Value& job : fields["active"].items())
    status.active[job["name"].text()] = job["uid"].text();
  return status;
}

}  // namespace

VolcanoCronJob decode_cron_job(const Value& object) {
  VolcanoCronJob cron{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(cron.error, [&] {
    const Value spec = object["spec"];
    cron.scheduler = decode_scheduler(spec["jobTemplate"]["spec"]);
    cron.status = decode_cron_status(object["status"]);
    if (cron.metadata.name.size() > kLongestCronName)
      throw InputError(fmt::format("its name has over {} characters", kLongestCronName));
    cron.spec = decode_cron_spec(spec);
    if (const Value seconds = spec["startingDeadlineSeconds"];
        decode_integer(seconds, 0, INT64_MAX, -1) >= 0)
      cron.starting_deadline = decode_seconds(seconds);
    cron.successes_kept =
        decode_int32(spec["successfulJobsHistoryLimit"], 0, INT32_MAX, cron.successes_kept);
    cron.failures_kept =
        decode_int32(spec["failedJobsHistoryLimit"], 0, INT32_MAX, cron.failures_kept);
    if (!spec["jobTemplate"]["spec"]) throw InputError("jobTemplate.spec is missing");
    cron.job_template = spec["jobTemplate"].json();
  });
  return cron;
}

std::string encode_cron_status(const CronStatus& status, const std::string& ns) {
  boost::json::object fields;
  for (const auto& [name, uid] : status.active) {
    list_in(fields, "active")
        .push_back({{"apiVersion", "batch.volcano.sh/v1alpha1"},
                    {"kind", "Job"},
                    {"namespace", ns},
                    {"name", name},
                    {"uid", uid}});
  }
  if (status.last_scheduled) fields["lastScheduleTime"] = format_time(*status.last_scheduled);
  if (status.last_succeeded) fields["lastSuccessfulTime"] = format_time(*status.last_succeeded);
  return boost::json::serialize(fields);
}

}  // namespace muster::dialects::volcano
