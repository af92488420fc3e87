#pragma once

#include <map>
#include <set>
#include <string>

#include "faults/audit.h"
#include "faults/entitlements.h"

namespace muster::faults {

// Holds Muster to its promises, by the story's numbers and the API server's objects alone.
class Auditor final : public Audit {
 public:
  Auditor(const Story& story, sim::Cluster& cluster);

  void changed(const dialects::Object& object) override;
  void deleted(const dialects::Object& object) override;

  void hear(const control::Write& write, const Sender& sender) override;
  void attribute_to(std::optional<Sender> sender) override { sender_ = sender; }
  void pass() override;
  void check_rest() const override;

  Time last_move() const override { return last_move_; }
  const Record& record() const { return record_; }

 private:
  void follow(const dialects::Pod& pod, bool is_gone);
  void follow(const dialects::WorkloadObject& workload, bool is_gone);
  void follow(const dialects::ResourceClaim& claim, bool is_gone);
  void follow(const dialects::Submission& owner, size_t task);
  void note_bind(Record::Pod& pod, const std::string& node);
  void check_constraints(const Record::Pod& pod) const;
  void check_sums(const Record::Pod& pod) const;
  void check_eviction(size_t victim, bool is_preempted, Time since);
  bool could_have_known(const Record::Pod& pod) const;
  void check_starvation() const;
  bool is_excused(size_t task) const;
  [[noreturn]] void reject(std::string_view promise, size_t task, std::string_view what) const;

  const Story& story_;
  const sim::Cluster& cluster_;
  Record record_{story_};
  Entitlements entitlements_{record_};
  std::optional<Sender> sender_;
  std::map<std::string, size_t> admissions_;                  // tasks, by their Workload's key
  std::map<std::string, std::set<std::string>> allocations_;  // devices, by their claim's key
  std::map<std::string, Time> last_admitted_;                 // by the name of the task
  std::set<std::string> disputed_claims_;
  std::set<size_t> evicted_;  // since their last bind
  // Those whose Workload says that they are preempted, which was judged when it was sent.
  std::set<size_t> marked_;
  Time last_move_ = kBeginning;
  Time next_look_for_starved_ = kCalm;
};

}  // namespace muster::faults
