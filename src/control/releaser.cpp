#include "control/releaser.h"

#include <algorithm>

namespace muster::control {
namespace {

constexpr Duration kRetryPause = std::chrono::seconds(2);
constexpr const char* kCause = "its gang stayed partly placed for too long, and is released whole";

}  // namespace

void Releaser::observe(const assembly::Changes& changes, Time now) {
  for (const WorkloadId id : changes.workloads) {
    const assembly::Assembly* assembly = cache_.assembly(id);
    const bool marked = assembly && assembly->ours && assembly->job && assembly->job->released;
    if (marked || engine_.releasing(id)) {
      agenda_.set(id, now);
    } else {
      agenda_.erase(id);
      sent_.erase(id);
    }
  }
}

void Releaser::follow(const engine::Decisions& decisions, Time now) {
  for (const WorkloadId id : decisions.releases) {
    announcer_.warn(*cache_.assembly(id), "Released", kCause);
    agenda_.set(id, now);
  }
}

std::optional<Write> Releaser::next(Time now) {
  while (writes_.empty()) {
    const std::optional<WorkloadId> id = agenda_.take_due(now);
    if (!id) return std::nullopt;
    const assembly::Assembly* assembly = cache_.assembly(*id);
    if (!assembly) continue;
    if (assembly->job) {
      review_job(*assembly);
    } else if (engine_.releasing(*id)) {
      review_group(*assembly);
    }
  }
  Write write = std::move(writes_.front());
  writes_.pop_front();
  return write;
}

void Releaser::review_job(const assembly::Assembly& assembly) {
  const dialects::Job& job = *assembly.job;
  const bool has_pods = std::ranges::any_of(
      assembly.pods, [](const auto& entry) { return entry.second->pod.live(); });
  const bool suspend = engine_.releasing(assembly.id) && !job.suspended;
  // Somebody may have resumed it by hand, which leaves only the mark to remove.
  const bool resume = job.released && !(job.suspended && has_pods);
  if (!suspend && !resume) return;
  std::optional<std::string>& written = sent_[assembly.id].job_version;
  if (std::exchange(written, job.metadata.version) == job.metadata.version) return;
  writes_.push_back({SetReleased{job.metadata, suspend}, assembly.id});
}

void Releaser::review_group(const assembly::Assembly& assembly) {
  std::set<PodId>& evictions = sent_[assembly.id].evictions;
  for (const auto& [id, record] : assembly.pods) {
    if (record->pod.live() && engine_.placed(id) && evictions.insert(id).second) {
      writes_.push_back({Evict{record->pod.metadata, kCause}, assembly.id, id});
    }
  }
}

void Releaser::finished(const Write& write, const Outcome& outcome, Time now) {
  const auto sent = sent_.find(write.workload);
  if (outcome.kind == Outcome::Kind::Done || sent == sent_.end()) return;
  sent->second.job_version.reset();
  sent->second.evictions.erase(write.pod);
  agenda_.set_by(write.workload, now + kRetryPause);
}

}  // namespace muster::control
