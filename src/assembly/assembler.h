#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "assembly/records.h"
#include "assembly/storage.h"
#include "dialects/kinds.h"
#include "engine/engine.h"
#include "model/shape_pool.h"

namespace muster::assembly {

// What is different since the last flush. Any of it may be gone.
struct Changes {
  std::vector<PodId> pods = {};  // only Muster's; one may be listed twice
  std::vector<WorkloadId> workloads = {};
};

// Joins objects, in any order of arrival, into what the engine knows: nodes, the pods that take
// room on them, and workloads. It is also the cache that the control steps read.
class Assembler {
 public:
  Assembler(engine::Engine& engine, std::string scheduler_name)
      : engine_(engine), scheduler_name_(std::move(scheduler_name)) {}

  void set(dialects::Object object);
  // Reads only the object's type and name.
  void remove(const dialects::Object& object);

  // Hands the engine the workloads whose objects changed.
  Changes flush();

  // All null for what does not exist. A result lasts until the next change.
  const PodRecord* pod(PodId id) const;
  const PodRecord* pod(const std::string& key) const;
  const Assembly* assembly(WorkloadId id) const;
  int64_t waiting_pods() const { return waiting_pods_; }

 private:
  void set_pod(dialects::Pod pod);
  void remove_pod(const std::string& key);
  void set_job(dialects::Job job);
  void remove_job(const dialects::Metadata& job);

  void derive(PodRecord& record);
  void derive_all(const std::vector<PodId>& pods);
  void occupy(const PodRecord& record, bool was_nominated);
  void enrol(PodRecord& record);
  void leave(PodRecord& record);
  void count_waiting(const PodRecord& record, int sign);

  Assembly& assembly_for(Identity identity);
  void mark_changed(Assembly& assembly);
  void rebuild(Assembly& assembly);

  engine::Engine& engine_;
  std::string scheduler_name_;
  ShapePool shapes_;
  Storage storage_;

  absl::node_hash_map<PodId, PodRecord> pods_;
  absl::flat_hash_map<std::string, PodId> pod_ids_;
  std::map<Identity, Assembly> assemblies_;
  absl::flat_hash_map<WorkloadId, Assembly*> assemblies_by_id_;
  Changes changes_;
  uint64_t last_id_ = 0;
  int64_t waiting_pods_ = 0;
};

}  // namespace muster::assembly
