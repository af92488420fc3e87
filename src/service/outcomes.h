#pragma once

#include "clients/kube/http.h"
#include "scheduler/controllers/write.h"

// Decodes the API server's answer to a write. No other code reads the text of such an answer.
namespace muster::service {

// Goes by the answer alone.
controllers::Outcome outcome_of(const kube::Response& response);

// For the answer to the write's last request. It also checks the stored object where the API server
// may accept a write without keeping it, which counts as a refusal.
controllers::Outcome outcome_of(const controllers::Write& write, const kube::Response& response);

}  // namespace muster::service
