#pragma once

#include <string>
#include <vector>

#include "clients/kube/http.h"
#include "model/time.h"

// What the encoder of every write takes and returns. writes.h has the rules that all writes follow.
namespace muster::dialects {

// Who writes, and when, as the written objects state it.
struct WriteContext {
  std::string instance;
  Time time;
};

// The requests that carry out one write. Each is sent only if the one before it succeeded.
using Requests = std::vector<kube::Request>;

}  // namespace muster::dialects
