#pragma once

#include <string>
#include <vector>

#include "control/write.h"
#include "kube/http.h"

namespace muster::live {

// Who writes, and when, as the written objects state it.
struct WriteContext {
  std::string instance;
  Time time;
};

// The requests that carry a write out. Each is sent only if the one before it succeeded.
std::vector<kube::Request> requests_for(const control::Write& write, const WriteContext& context);

control::Outcome outcome_of(const kube::Response& response);
// For the answer to the last request of the write. One that had no effect counts as refused.
control::Outcome outcome_of(const control::Write& write, const kube::Response& response);

}  // namespace muster::live
