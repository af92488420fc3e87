#pragma once

#include <string>
#include <vector>

#include "clients/http/api_server.h"
#include "dialects/catalog.h"
#include "formats/documents.h"

namespace muster::cli {

// Finds the workloads that a set of changed queues would evict, for `muster plan`.
class QueuePlan {
 public:
  // Returns false if the manifest is not a queue. `ns` is the namespace for a LocalQueue that names
  // none. Throws InputError.
  bool add(const formats::Value& manifest, const formats::Origin& origin, const std::string& ns);
  bool empty() const { return changes_.empty(); }

  // Simulates a snapshot of the cluster with and without the changes, and returns the difference as
  // JSON. Throws std::runtime_error.
  std::string make(const http::ApiServer& server, Settings settings) const;

  static std::string text(const formats::Value& plan);

 private:
  struct Change {
    const dialects::Kind* kind;
    dialects::Object object;
    formats::Origin origin;
  };

  void require_list_access(const std::vector<std::string>& forbidden) const;

  std::vector<Change> changes_;
};

}  // namespace muster::cli
