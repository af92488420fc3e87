#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/workload.h"
#include "scheduler/cache/cache_view.h"
#include "scheduler/controllers/write.h"

namespace muster::controllers::autoscaling {

// The placeholder pods that one pod set needs. They share a template, and their names differ only
// in a trailing index, so the write for each is built only when it is sent.
class PlaceholderSet {
 public:
  // A pod's "namespace/name", divided into the part that its set shares and its index.
  struct SplitKey {
    std::string_view prefix;
    size_t index = 0;
  };

  // One set for each of the workload's pod sets that has members an autoscaler cannot see.
  // `admission` is the quota that the workload would get, if it has a queue.
  static std::vector<PlaceholderSet> for_workload(const cache::WorkloadEntry& entry,
                                                  const Workload& workload,
                                                  const std::optional<Admission>& admission,
                                                  const dialects::KueueQueues& queues);
  // Nothing if the key does not end in an index.
  static std::optional<SplitKey> split_key(std::string_view key);

  size_t size() const { return profiles_.size(); }
  const std::string& key_prefix() const { return key_prefix_; }
  dialects::ObjectMeta pod(size_t index) const;
  dialects::CreatePlaceholder creation(size_t index) const;

  // Whether the pods are created without a toleration for an extended resource that they request,
  // and only the ExtendedResourceToleration plugin, or a webhook like it, could add one.
  bool lacks_extended_tolerations() const;

 private:
  PlaceholderSet(dialects::CreatePlaceholder prototype, std::vector<ProfileRef> profiles);

  dialects::CreatePlaceholder prototype_;  // its name lacks the index
  std::string key_prefix_;
  std::vector<ProfileRef> profiles_;  // of the members that the pods stand for
};

}  // namespace muster::controllers::autoscaling
