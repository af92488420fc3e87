#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "clients/http/client.h"
#include "support/object.h"

namespace muster::test {

struct Kind {
  std::string api_version;
  std::string name;
};

inline const Kind kJob{"batch/v1", "Job"};
inline const Kind kNode{"v1", "Node"};
inline const Kind kPod{"v1", "Pod"};

// The API server as a test uses it. A name is "name" or "namespace/name"; the namespace is
// `default` unless given. A request that fails throws http::ApiError, which fails the test.
class Api {
 public:
  explicit Api(http::ApiServer server);

  // Creates every document of a YAML or JSON text, in order.
  void create(std::string_view manifests);

  // The result is false if the object does not exist.
  Object get(const Kind& kind, std::string_view name);

  // Lists the objects of all namespaces.
  std::vector<Object> list(const Kind& kind, std::string_view label_selector = {});

  // Sends a merge patch, given in YAML or JSON.
  void patch(const Kind& kind, std::string_view name, std::string_view changes);
  void patch_status(const Kind& kind, std::string_view name, std::string_view changes);

  // Deletes as kubectl does: with the pod's grace period, and dependents in the background.
  void remove(const Kind& kind, std::string_view name);

  // Deletes the matching objects of `default` in one request, which succeeds even if the garbage
  // collector takes some of them first.
  void remove_matching(const Kind& kind, std::string_view label_selector = {});

  std::string path(const Kind& kind, std::string_view name);
  http::Client& client() { return client_; }

 private:
  std::string collection(const Kind& kind, std::string_view ns);
  void merge(std::string path, std::string_view changes);

  struct Resource {
    std::string plural;
    bool namespaced = false;
  };

  http::Client client_;
  std::map<std::string, Resource> discovered_;  // by root path and kind
};

}  // namespace muster::test
