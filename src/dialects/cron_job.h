#pragma once

#include <array>
#include <bitset>
#include <string>

#include <absl/time/time.h>

#include "dialects/job.h"

namespace muster::dialects {

class CronSchedule {
 public:
  CronSchedule() = default;
  // Five fields, or a word such as @daily. Throws InputError.
  CronSchedule(const std::string& text, const std::string& time_zone);

  // kNever for a date that does not exist.
  Time next_after(Time time) const;

 private:
  bool has_day(absl::CivilDay day) const;

  std::array<std::bitset<60>, 5> fields_;
  bool either_day_ = false;  // of the month or of the week, when both are restricted
  absl::TimeZone zone_;
};

// Only the simulator reads it. In a cluster its Jobs say all that matters.
struct CronJob {
  enum class Overlap { Allow, Forbid, Replace };

  Metadata metadata;
  CronSchedule schedule = {};
  Overlap overlap = Overlap::Allow;
  bool suspended = false;
  Job job = Job();
  std::string problem = {};
};

CronJob decode_cron_job(const objects::Value& object);

}  // namespace muster::dialects
