#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assembly/health/node_health.h"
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
  std::vector<Extra> extras = {};  // all other pods stay with the owner
  bool awaits_bind = false;
  bool is_settled = false;
  std::vector<GrowthRule> growth = {};
  Time wake = kNever;

  void add_lone(PodRecord& record, Annex annex);
};

// What casting reads besides the assembly, whose `casting` it brings up to date.
struct Stage {
  const engine::Engine& engine;
  const Settings& settings;
  const NodeHealth& health;
  ShapePool& shapes;
  const std::map<Identity, Assembly>& assemblies;
  Time now;

  // Null if there is none.
  const Assembly* find(const Identity& identity) const;
};

Cast cast_roles(Assembly& assembly, const Records& pods, const Stage& stage);
Cast cast_group(Assembly& assembly, const Records& pods, const Stage& stage);
Cast cast_job(Assembly& assembly, const Records& pods, const Stage& stage);
// For an owner with no gang of its own.
Cast cast_one_by_one(const Records& pods);
Cast cast_replicas(const Assembly& assembly, const Records& pods);
// A service's replica that replaces another, or is about to, does not go to the back of the queue.
// Returns how many replicas have gone, and have no replacement yet.
int keep_places_of_replicas(Assembly& assembly, Cast& cast, const Stage& stage);

// The positions that a pod may take in its role or group.
struct Seats {
  std::string section = {};
  int first = 0;
  int count = 0;  // none: any will do
};

// Each gives nothing for a pod whose place only a casting can tell.
std::optional<Seats> seats_in_role(const Assembly& assembly, const dialects::Pod& pod);
std::optional<Seats> seats_in_group(const Assembly& assembly, const dialects::Pod& pod);
std::optional<Seats> seats_in_job(const Assembly& assembly, const dialects::Pod& pod);

// These serve the functions above.

Identity lone_identity(const PodRecord& record);
// Those that have a rank first, then those that have a node, and then by name.
void sort_by_claim(Records& live);

struct Demand {
  int wanted = 0;        // pods, as the owner now asks
  bool resizes = false;  // the gang keeps the size that it started with
  bool has_begun = false;
  bool is_later = false;
};

// How many pods the run of a role or a group needs, with those that have succeeded. `pod_set` names
// it in the Workload; with none, it is all of that.
int minimum_of_run(const Assembly& assembly, Section::Run& run, const std::string& pod_set,
                   const Demand& demand, const Records& pods);
// That of the pod's role or group, if its owner may raise it and no Workload keeps it.
std::optional<int> unrecorded_minimum(const Assembly& assembly, const dialects::Pod& pod);

}  // namespace muster::assembly
