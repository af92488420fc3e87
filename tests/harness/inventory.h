#pragma once

#include <map>
#include <string>
#include <vector>

#include "clients/http/client.h"

namespace muster::test {

// The objects that an API server holds at one moment, to which it can be taken back.
class Inventory {
 public:
  explicit Inventory(const http::ApiServer& server);

  // Deletes every object that has come since. Nothing else may be writing, controllers included.
  // Returns why the server is still not as it was, or nothing if it is.
  std::string restore();

  // For a cluster whose controllers and kubelets run on: asks once for the deletion of every object
  // that has come since, and returns their paths. Pods get a second, so their kubelets end them.
  std::vector<std::string> remove_additions();

 private:
  struct Entry {
    std::string version;
    bool has_finalizers = false;
  };
  using Entries = std::map<std::string, Entry>;  // by the object's path

  Entries read();
  void add_collection(const std::string& root, const std::string& plural, Entries& entries);
  void remove(const std::string& path, const Entry& entry, int grace_seconds);

  http::Client client_;
  Entries original_;
};

}  // namespace muster::test
