#pragma once

#include <deque>
#include <set>
#include <string>

#include "control/announcer.h"
#include "control/step.h"

namespace muster::control::recovery {

// Sets a node aside on its own object, where it outlasts a restart and an administrator can undo
// it, and takes the mark off again when its time is over.
class NodeMarker final : public Step {
 public:
  NodeMarker(const assembly::Assembler& cache, Announcer& announcer)
      : cache_(cache), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  std::optional<Write> next(Time now) override;
  void finished(const Write& write, const Outcome& outcome, Time now) override;
  Time wake() const override { return writes_.empty() ? kNever : resumes_; }

 private:
  const assembly::Assembler& cache_;
  Announcer& announcer_;
  std::deque<SetNodeAside> writes_;
  std::set<std::string> returned_;  // those whose mark was seen to have run out
  Time resumes_ = kAtOnce;
};

}  // namespace muster::control::recovery
