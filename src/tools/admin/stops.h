#pragma once

#include <string>

#include "tools/admin/object_finder.h"
#include "tools/admin/wait_options.h"

namespace muster::admin {

// Returns a finder of ClusterQueues, the namespace's LocalQueues, and Volcano's Queues.
ObjectFinder queue_finder(http::Client& client, const dialects::Catalog& catalog, std::string ns);

// Stops a queue, or with `StopPolicy::None` resumes it. Returns the result as text, to be printed
// after the queue's label. Throws std::runtime_error with a message for people.
std::string set_stop(http::Client& client, const FoundObject& queue, dialects::StopPolicy stop,
                     const WaitOptions& wait);

}  // namespace muster::admin
