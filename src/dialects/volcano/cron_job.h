#pragma once

#include <map>
#include <optional>
#include <string>

#include "dialects/core/cron_job.h"

namespace muster::dialects::volcano {

struct CronStatus {
  std::map<std::string, std::string> active = {};  // the uids of its Jobs, by name
  std::optional<Time> last_scheduled = {};
  std::optional<Time> last_succeeded = {};

  bool operator==(const CronStatus&) const = default;
};

// Volcano's CronJob, with the defaults of its CRD applied.
struct VolcanoCronJob {
  ObjectMeta metadata;
  std::string scheduler = {};  // of its Jobs
  CronSpec spec = {};
  std::optional<Duration> starting_deadline = {};
  int successes_kept = 3;
  int failures_kept = 1;
  std::string job_template = {};  // as JSON
  CronStatus status = {};
  std::string error = {};
};

// Throws InputError only for an object without a name.
VolcanoCronJob decode_cron_job(const formats::Value& object);
std::string encode_cron_status(const CronStatus& status, const std::string& ns);

}  // namespace muster::dialects::volcano
