#pragma once

#include <string>
#include <vector>

#include "admin/directory.h"
#include "admin/patience.h"

namespace muster::admin {

// Holds, releases and requeues the work of one namespace. Its functions throw std::runtime_error
// with a message for people.
class Holds {
 public:
  Holds(net::Client& client, const dialects::Catalog& catalog, std::string space);

  const Entry& find(const std::string& typed) { return directory_.find(typed); }
  // The work with these labels that has not ended and is no part of other work.
  std::vector<const Entry*> select(const std::string& labels);

  // These return what became of it, to follow its label.
  std::string hold(const Entry& work, const Patience& patience);
  std::string release(const Entry& work, const Patience& patience);
  std::string requeue(const Entry& work, const Patience& patience);

 private:
  // Its Workloads. With none, it is a Volcano Job or can be suspended; anything else is refused.
  std::vector<const Entry*> records_of(const Entry& work);
  void require_own_switch(const Entry& work);
  // Whether some of its pods have nodes; nothing if the user may not see that.
  std::optional<bool> runs(const Entry& work);

  std::string requeue_records(const std::vector<const Entry*>& records, const Patience& patience);
  std::string requeue_suspendable(const Entry& work, const Patience& patience);

  net::Client& client_;
  const dialects::Kind& pods_;
  const dialects::Kind& workloads_;
  Directory directory_;
};

}  // namespace muster::admin
