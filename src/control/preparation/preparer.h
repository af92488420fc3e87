#pragma once

#include <deque>
#include <map>
#include <set>

#include "control/preparation/task.h"
#include "control/step.h"
#include "model/agenda.h"

namespace muster::control::preparation {

// Gives the pods that the engine has placed their devices and volumes, before any pod of their
// gang is bound. They count as being bound from the start, so nothing else can take their room.
//
// Each write holds for one version of its object, and is sent until the cache shows another. So an
// unknown outcome is always settled, and until then what it would allocate stays taken.
class Preparer final : public Step {
 public:
  Preparer(engine::Engine& engine, const assembly::Assembler& cache, const Settings& settings)
      : engine_(engine), cache_(cache), settings_(settings) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override;

  // A pod whose bind has begun in the engine, and can now be sent.
  std::optional<PodId> take_ready();
  bool has_ready() const { return !ready_.empty(); }
  // Whether it has given pods back to the engine since the last decision.
  bool wants_turn() const { return wants_turn_; }

 private:
  using BatchId = uint64_t;
  using TaskId = std::pair<BatchId, size_t>;
  using Versions = std::map<PodId, std::string>;

  struct Batch {
    std::vector<PodId> pods = {};
    std::vector<Task> tasks = {};
    std::set<size_t> open = {};
  };

  struct Member {
    BatchId batch = 0;
    std::vector<size_t> tasks = {};
  };

  struct Unsettled {
    Action action;
    std::set<TaskId> tasks = {};
    PodId hold = PodId::None;  // of its devices, once its pod has given them up
    Time may_land_until = {};  // a copy that got no answer
  };

  bool needs_preparing(const assembly::PodRecord& record) const;
  void begin(const std::vector<PodId>& pods, Time now);
  Promises promises() const;
  std::optional<Write> work_on(TaskId id, Time now);
  bool awaits_write(const Task& task, TaskId id);
  std::optional<Write> send(Action action, std::optional<TaskId> task);
  // With no failure, the pods are planned again at once.
  void give_up(BatchId id, const std::optional<Failure>& failure, Time now);
  Batch close(BatchId id);
  bool has_moved(const Action& action) const;
  void settle(const std::string& target);
  // Whether room is held on one of its devices. The claim must be allocated.
  bool is_promised(const dialects::ResourceClaim& claim) const;
  Duration patience_with(const dialects::ResourceClaim& claim) const;
  bool is_left_behind(const dialects::ResourceClaim& claim) const;
  std::optional<Write> free_if_stranded(const std::string& key, Time now);

  engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  std::map<BatchId, Batch> batches_;
  std::map<PodId, Member> members_;
  std::map<std::string, Unsettled> unsettled_;  // by what they write to
  std::set<TaskId> due_;
  std::deque<PodId> ready_;
  Agenda<BatchId> deadlines_;
  Agenda<std::string> resends_;
  Agenda<std::string> suspects_;  // claims that may hold devices for pods that have no node
  // By claim: its version, and those that its pods must move on from.
  std::map<std::string, std::pair<std::string, Versions>> fenced_;
  uint64_t last_id_ = 0;
  bool wants_turn_ = false;
};

}  // namespace muster::control::preparation
