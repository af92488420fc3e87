#pragma once

#include <deque>
#include <map>

#include "control/announcer.h"
#include "control/step.h"
#include "control/volcano/job_course.h"
#include "dialects/volcano/job_children.h"
#include "model/agenda.h"

namespace muster::control::volcano {

// Makes and removes the pods of Volcano Jobs, and what they need. Pods come once the engine holds
// room for them. A Job is not looked at while any of its writes is unanswered.
class JobController final : public Step {
 public:
  JobController(const engine::Engine& engine, const assembly::Assembler& cache,
                const Settings& settings, Announcer& announcer)
      : engine_(engine), cache_(cache), settings_(settings), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return writes_.empty() ? agenda_.wake() : kAtOnce; }

 private:
  struct Ward {
    std::string uid = {};
    Recollection memory = {};
    std::map<std::string, std::string> nodes = {};  // by pod
    int unanswered = 0;
    Time resumes = {};
    Duration pause = {};
    std::string outdated_version = {};  // of the Job, whose status has been written since
    Time status_due = kNever;
    // Writes that the cache may not show yet, each with when to stop expecting it.
    std::map<std::string, Time> awaited = {};
    std::vector<int> supported_sizes = {};      // the tasks', when its supports were last made
    std::map<std::string, Manage> claims = {};  // for supports that turn out to exist
    Time refused_since = kNever;
    Time last_refused = {};
    std::string refusal = {};
    std::string invalid_pod = {};  // what the API server finds wrong with one of its templates
  };

  bool is_ward(const assembly::Assembly* assembly) const;
  void note_lost_nodes(const std::vector<const dialects::Pod*>& pods, Ward& ward) const;
  void sync(const assembly::Assembly& assembly, Ward& ward, Time now);
  const dialects::volcano::Command* command_for(const dialects::Metadata& job) const;
  void create(const assembly::Assembly& assembly, Ward& ward, const Course& course, Time now);
  void support(const assembly::Assembly& assembly, Ward& ward,
               const std::vector<dialects::volcano::Child>& children);
  void report(const assembly::Assembly& assembly, Ward& ward, Course& course, Time now);
  bool is_awaited(WorkloadId id, Ward& ward, const std::string& key, Time now);
  void note_refusal(const Write& write, const Outcome& outcome, Time now);
  void send(WorkloadId id, Ward& ward, Action action);

  const engine::Engine& engine_;
  const assembly::Assembler& cache_;
  const Settings& settings_;
  Announcer& announcer_;
  std::map<WorkloadId, Ward> wards_;
  Agenda<WorkloadId> agenda_;
  std::deque<Write> writes_;
  Time last_creation_ = {};
};

Manage creation_of(const dialects::volcano::Child& child, const dialects::Metadata& owner);

}  // namespace muster::control::volcano
