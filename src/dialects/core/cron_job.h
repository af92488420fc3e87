#pragma once

#include <array>
#include <bitset>
#include <optional>
#include <string>

#include <absl/time/time.h>

#include "dialects/core/job.h"

namespace muster::dialects {

// A cron expression in a time zone.
class CronSchedule {
 public:
  CronSchedule() = default;
  // Five fields, a word such as @daily, or "@every" and a duration. Throws InputError.
  CronSchedule(const std::string& text, const std::string& time_zone);

  // kNever for a date that does not exist.
  Time next_after(Time time) const;
  // The last scheduled time in the interval (`after`, `until`].
  std::optional<Time> last_run(Time after, Time until) const;
  // Formats a time as RFC 3339, with the offset of the schedule's time zone.
  std::string format_in_zone(Time time) const;

 private:
  bool has_day(absl::CivilDay day) const;

  std::array<std::bitset<60>, 5> fields_;
  bool either_day_ = false;  // day of month OR of week, if both are restricted
  Duration interval_ = {};   // for "@every", which uses no fields
  absl::TimeZone zone_;
};

// What Kubernetes' CronJob and Volcano's have in common.
struct CronSpec {
  enum class ConcurrencyPolicy { Allow, Forbid, Replace };

  CronSchedule schedule = {};
  ConcurrencyPolicy concurrency_policy = ConcurrencyPolicy::Allow;
  bool suspended = false;
};

// Throws InputError.
CronSpec decode_cron_spec(const formats::Value& spec);
// The name of the Job that a CronJob creates for this scheduled time.
std::string cron_job_run_name(const std::string& cron_job, Time scheduled);

// Kubernetes' CronJob. Only the simulator reads it: in a cluster, its Jobs say all that matters.
struct CronJob {
  ObjectMeta metadata;
  CronSpec spec = {};
  Job job = Job();
  std::string error = {};
};

CronJob decode_cron_job(const formats::Value& object);

}  // namespace muster::dialects
