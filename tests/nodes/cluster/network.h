#pragma once

#include "tools/sandbox/control_plane.h"

namespace muster::test {

inline const sandbox::ServiceNetwork kServiceNetwork{"10.96.0.0/24", "10.96.0.1"};

// While this lives, the thread that made it is in a new network namespace, with the bridge that
// joins the nodes and no way out. So are the threads and processes that it starts meanwhile.
class ClusterNetwork {
 public:
  explicit ClusterNetwork(int nodes);

 private:
  // A class of its own, so that the thread also leaves the namespace when the constructor throws.
  class Namespace {
   public:
    Namespace();
    Namespace(const Namespace&) = delete;
    Namespace& operator=(const Namespace&) = delete;
    ~Namespace();

   private:
    int outside_;
  };

  Namespace namespace_;
};

}  // namespace muster::test
