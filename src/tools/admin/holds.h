#pragma once

#include <string>
#include <vector>

#include "tools/admin/object_finder.h"
#include "tools/admin/wait_options.h"

namespace muster::admin {

// Holds, releases and requeues the work of one namespace. Its functions throw std::runtime_error
// with a message for people.
class Holds {
 public:
  Holds(http::Client& client, const dialects::Catalog& catalog, std::string ns);

  const FoundObject& find(const std::string& typed) { return finder_.find(typed); }
  // Returns the work with these labels that has not ended and is not part of other work.
  std::vector<const FoundObject*> select(const std::string& labels);

  // Each returns the result as text, to be printed after the work's label.
  std::string hold(const FoundObject& work, const WaitOptions& wait);
  std::string release(const FoundObject& work, const WaitOptions& wait);
  std::string requeue(const FoundObject& work, const WaitOptions& wait);

 private:
  // Returns the work's Kueue Workloads. Work that has none must be a Volcano Job or suspendable, or
  // this throws.
  std::vector<const FoundObject*> kueue_workloads_of(const FoundObject& work);
  void require_own_switch(const FoundObject& work);
  // Whether any of the work's pods has a node. Returns nothing if the user may not list pods.
  std::optional<bool> runs(const FoundObject& work);

  std::string requeue_kueue_workloads(const std::vector<const FoundObject*>& workloads,
                                      const WaitOptions& wait);
  std::string requeue_suspendable(const FoundObject& work, const WaitOptions& wait);

  http::Client& client_;
  const dialects::Kind& pods_;
  const dialects::Kind& workloads_;
  ObjectFinder finder_;
};

}  // namespace muster::admin
