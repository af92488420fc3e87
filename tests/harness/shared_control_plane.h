#pragma once

#include <memory>
#include <string>

#include "tools/sandbox/control_plane.h"

namespace muster::test {

// One test's use of an etcd and an API server that have Muster's CRDs and nothing else.
//
// They take seconds to start, so the tests of a suite use them in turn, and each test's objects and
// files are deleted before the next begins. The next gets new servers instead if the last one
// failed, stopped a server, or changed what was there before it. Controllers always start anew.
class SharedControlPlane {
 public:
  explicit SharedControlPlane(const std::string& feature_gates = {});
  SharedControlPlane(const SharedControlPlane&) = delete;
  SharedControlPlane& operator=(const SharedControlPlane&) = delete;
  ~SharedControlPlane();

  std::shared_ptr<sandbox::ControlPlane> get() const;

  // Ends the servers that no test is using.
  static void stop_idle();

  class Servers;

 private:
  std::unique_ptr<Servers> servers_;
};

}  // namespace muster::test
