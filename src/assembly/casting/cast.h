#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/functional/function_ref.h>

#include "assembly/records.h"
#include "engine/engine.h"
#include "model/shape_pool.h"

// Casting divides an owner's pods between the gang that starts together and its annexes.
namespace muster::assembly {

struct Cast {
  struct Extra {
    Identity identity;
    Records pods;
    Annex annex;
  };

  Workload gang = {};
  bool has_gang = true;
  Records kept = {};  // in the gang, or no longer alive
  std::vector<Extra> extras = {};
  bool awaits_bind = false;
  Time wake = kNever;

  void add_lone(PodRecord& record, Annex annex);
};

// What casting reads besides the assembly, whose `casting` it brings up to date.
struct Stage {
  const engine::Engine& engine;
  const Settings& settings;
  ShapePool& shapes;
  absl::FunctionRef<const Assembly*(const Identity&)> find;
  Time now;
};

Cast cast_roles(Assembly& assembly, const Records& pods, const Stage& stage);
Cast cast_group(Assembly& assembly, const Records& pods, const Stage& stage);
// Leaves the gang itself to `job_workload`.
Cast cast_job(Assembly& assembly, const Records& pods, const Stage& stage);
// For an owner with no gang of its own.
Cast cast_one_by_one(const Records& pods);
Cast cast_replicas(const Assembly& assembly, const Records& pods);

// These serve the functions above.

// Those that have a place in the gang first, then those that have a node, and then by name.
void sort_by_claim(Records& live);
// A few of the nodes that the pods have, or are about to have.
std::vector<std::string> anchors_among(const Records& pods, const engine::Engine& engine);
// What holds back the annexes of a gang, if anything does.
std::optional<Blocker> wait_for_gang(const Assembly& assembly, bool has_begun);

struct Demand {
  int wanted = 0;        // places, as the owner now asks
  bool resizes = false;  // the gang keeps the size that it started with
  bool has_begun = false;
  bool is_later = false;
};

struct Places {
  int places = 0;
  int members = 0;  // fewer, once quota has been given back
};

// `prefix` names the section's pod set in the Workload, or ends in "-" and begins all their names.
Places allow(const Assembly& assembly, Section::Run& run, const std::string& prefix,
             const Demand& demand, const Records& pods);

}  // namespace muster::assembly
