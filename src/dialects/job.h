#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "dialects/index_set.h"
#include "dialects/object.h"
#include "dialects/pod.h"
#include "objects/value.h"

namespace muster::dialects {

inline constexpr std::string_view kJobOwner = "Job.batch";
// Written together with a suspension, so that Muster knows which Jobs are its own to resume.
inline constexpr std::string_view kReleasedAnnotation = "muster.dev/released";

struct Job {
  Metadata metadata;
  PodTemplate pods = {};
  int parallelism = 1;
  std::optional<int> completions = {};
  bool indexed = false;
  Membership membership = {};  // when its pods name a group, they are scheduled as that
  bool managed = false;        // it is a part of something larger, other than a CronJob
  Queueing queueing = {};
  std::optional<int> min_parallelism = {};
  bool completions_follow = false;  // when parallelism is lowered
  std::optional<Duration> deadline = {};

  bool suspended = false;
  bool released = false;
  bool has_start_time = false;  // until that is cleared, its template cannot change
  // Succeeded or Failed as soon as the controller has made up its mind.
  Phase phase = Phase::Pending;
  int64_t succeeded = 0;
  IndexSet ended_indexes = {};  // those that will get no further pod
  std::string problem = {};

  bool is_gang() const { return indexed && completions == parallelism; }  // as is any queued Job
  bool ended() const { return phase == Phase::Succeeded || phase == Phase::Failed; }
  // How many pods its controller keeps alive once `done` completions are behind it.
  int64_t wanted_pods(int64_t done) const { return suspended ? 0 : pods_when_running(done); }
  int64_t pods_when_running(int64_t done) const;
  // As its controller would make it, but for its name and its index.
  Pod new_pod() const;
};

Job decode_job(const objects::Value& object);

}  // namespace muster::dialects
