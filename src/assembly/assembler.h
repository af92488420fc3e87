#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/node_hash_map.h>

#include "assembly/caps.h"
#include "assembly/classes.h"
#include "assembly/queue_book.h"
#include "assembly/records.h"
#include "assembly/storage.h"
#include "dialects/kinds.h"
#include "engine/engine.h"
#include "model/shape_pool.h"

namespace muster::assembly {

// What is different since the last flush. Any of it may be gone.
struct Changes {
  std::vector<PodId> pods = {};  // only those of a workload; one may be listed twice
  std::vector<WorkloadId> workloads = {};
  std::vector<WorkloadId> touched = {};  // those, and the workloads of those pods
};

// Joins objects, in any order of arrival, into what the engine knows: nodes, the pods that take
// room on them, and workloads. It is also the cache that the control steps read.
class Assembler {
 public:
  Assembler(engine::Engine& engine, const Settings& settings)
      : engine_(engine), settings_(settings), book_(settings) {}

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
  const QueueBook& queues() const { return book_; }
  // By the key of their LocalQueue, which need not exist.
  const std::map<std::string, std::set<WorkloadId>>& queued() const { return queued_; }

 private:
  void set_pod(dialects::Pod pod);
  void remove_pod(const std::string& key);
  void set_job(dialects::Job job);
  void remove_job(const dialects::Metadata& job);

  void set_record(dialects::WorkloadObject workload);
  void remove_record(const std::string& key);
  void set_policy(const dialects::Object& object, bool exists);
  void recount_caps(const std::string& space);
  void follow_queues();

  void derive(PodRecord& record);
  void derive_all(const std::vector<PodId>& pods);
  void occupy(const PodRecord& record, bool was_nominated);
  void enrol(PodRecord& record);
  void leave(PodRecord& record);
  void count_waiting(const PodRecord& record, int sign);

  Assembly& assembly_for(Identity identity);
  void mark_changed(Assembly& assembly);
  void mark_namespace(const std::string& space);
  void mark_queued();
  void file_under_queue(Assembly& assembly);
  void cast_mould(Assembly& assembly);
  bool is_ours(const Assembly& assembly) const;
  void rebuild(Assembly& assembly);

  engine::Engine& engine_;
  const Settings& settings_;
  QueueBook book_;
  Caps caps_;
  Classes classes_;
  ShapePool shapes_;
  Storage storage_;

  absl::node_hash_map<PodId, PodRecord> pods_;
  absl::flat_hash_map<std::string, PodId> pod_ids_;
  std::map<Identity, Assembly> assemblies_;
  absl::flat_hash_map<WorkloadId, Assembly*> assemblies_by_id_;
  absl::flat_hash_map<std::string, Assembly*> assemblies_by_record_;
  std::map<std::string, std::set<WorkloadId>> queued_;
  Changes changes_;
  uint64_t last_id_ = 0;
  int64_t waiting_pods_ = 0;
};

}  // namespace muster::assembly
