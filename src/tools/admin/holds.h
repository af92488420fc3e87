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
  // The work with these labels that has not ended and is no part of other work.
  std::vector<const FoundObject*> select(const std::string& labels);

  // These return what became of it, to follow its label.
  std::string hold(const FoundObject& work, const WaitOptions& wait);
  std::string release(const FoundObject& work, const WaitOptions& wait);
  std::string requeue(const FoundObject& work, const WaitOptions& wait);

 private:
  // Its Workloads. With none, it is a Volcano Job or can be suspended; anything else is refused.
  std::vector<const FoundObject*> kueue_workloads_of(const FoundObject& work);
  void require_own_switch(const FoundObject& work);
  // Whether some of its pods have nodes; nothing if the user may not see that.
  std::optional<bool> runs(const FoundObject& work);

  std::string requeue_kueue_workloads(const std::vector<const FoundObject*>& records,
                                      const WaitOptions& wait);
  std::string requeue_suspendable(const FoundObject& work, const WaitOptions& wait);

  http::Client& client_;
  const dialects::Kind& pods_;
  const dialects::Kind& workloads_;
  ObjectFinder finder_;
};

}  // namespace muster::admin
