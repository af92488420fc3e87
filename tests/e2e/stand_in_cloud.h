#pragma once

#include <memory>
#include <string>
#include <vector>

#include "clients/http/authority.h"
#include "harness/api.h"

namespace muster::test {

// A real gRPC server on loopback that demands a client certificate, and speaks Cluster Autoscaler's
// externalgrpc protocol for one group, `pool`. Its machines become nodes at once.
class StandInCloud {
 public:
  struct State {
    std::vector<std::string> machines = {};
    std::vector<int> increases = {};
    int calls = 0;
    bool answers_increases = true;  // they are carried out either way
    bool answers = true;
  };

  StandInCloud(const http::Authority& authority, http::ApiServer server);
  ~StandInCloud();

  std::string address() const;
  State state();
  void set_answers(bool to_increases, bool to_others);

 private:
  class Server;
  std::unique_ptr<Server> server_;
};

}  // namespace muster::test
