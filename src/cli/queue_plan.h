#pragma once

#include <string>
#include <vector>

#include "dialects/kinds.h"
#include "net/api_server.h"
#include "objects/documents.h"

namespace muster::cli {

// Whom some changed queues would evict, taken together.
class QueuePlan {
 public:
  // Returns false for a manifest that is no queue. `ns` is for one that names no namespace.
  // Throws InputError.
  bool add(const objects::Value& manifest, const objects::Origin& origin, const std::string& ns);
  bool empty() const { return changes_.empty(); }

  // Simulates a snapshot with and without the changes. Returns JSON. Throws std::runtime_error.
  std::string make(const net::ApiServer& server, Settings settings) const;

  static std::string text(const objects::Value& plan);

 private:
  struct Change {
    const dialects::Kind* kind;
    dialects::Object object;
    objects::Origin origin;
  };

  void require_list_access(const std::vector<std::string>& forbidden) const;

  std::vector<Change> changes_;
};

}  // namespace muster::cli
