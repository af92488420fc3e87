#pragma once

#include <string>
#include <vector>

#include "control/announcer.h"
#include "model/agenda.h"

namespace muster::control {

// Stands in for all other steps in a dry run. It writes nothing, and announces where the scheduler
// that really runs the cluster parts from the engine's decisions.
class Shadow final : public Step {
 public:
  // How long the other scheduler has to come to the same decision.
  static constexpr Duration kPatience = std::chrono::seconds(10);

  Shadow(engine::Engine& engine, const assembly::Assembler& cache, Announcer& announcer)
      : engine_(engine), cache_(cache), announcer_(announcer) {}

  void observe(const assembly::Changes& changes, Time now) override;
  void follow(const engine::Decisions& decisions, Time now) override;
  std::optional<Write> next(Time now) override;
  Time wake() const override { return due_.wake(); }

 private:
  struct Opinion {
    enum class Kind { Start, Wait, Evict };

    Kind kind = Kind::Start;
    std::string reason = {};
    std::vector<std::string> nodes = {};
  };

  void note_start(WorkloadId id, Time now);
  void note_refusal(WorkloadId id);
  // Returns whether the matter is closed.
  bool compare(const assembly::Assembly& assembly, const Opinion& opinion);
  // In how many of the narrowest domains, and on how many nodes.
  std::pair<size_t, size_t> spread_of(const std::vector<std::string>& nodes) const;
  std::string where(std::vector<std::string> nodes) const;
  void forget(WorkloadId id);

  engine::Engine& engine_;
  const assembly::Assembler& cache_;
  Announcer& announcer_;
  absl::flat_hash_map<WorkloadId, Opinion> opinions_;
  Agenda<WorkloadId> due_;
  uint64_t gains_ = 0;  // at the last decision
};

}  // namespace muster::control
