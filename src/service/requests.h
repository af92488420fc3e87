#pragma once

#include <string>
#include <vector>

#include "clients/kube/http.h"
#include "scheduler/controllers/write.h"

namespace muster::service {

// Who writes, and when, as the written objects state it.
struct WriteContext {
  std::string instance;
  Time time;
};

// The requests that carry a write out. Each is sent only if the one before it succeeded.
std::vector<kube::Request> requests_for(const controllers::Write& write,
                                        const WriteContext& context);

controllers::Outcome outcome_of(const kube::Response& response);
// For the answer to the last request of the write. One that had no effect counts as refused.
controllers::Outcome outcome_of(const controllers::Write& write, const kube::Response& response);

}  // namespace muster::service
