#pragma once

#include <string>

#include "tools/admin/object_finder.h"
#include "tools/admin/wait_options.h"

namespace muster::admin {

// ClusterQueues, the namespace's LocalQueues, and Volcano's Queues.
ObjectFinder queue_finder(http::Client& client, const dialects::Catalog& catalog, std::string ns);

// `StopPolicy::None` resumes it. Returns what became of it, to follow its label. Throws
// std::runtime_error with a message for people.
std::string set_stop(http::Client& client, const FoundObject& queue, dialects::StopPolicy stop,
                     const WaitOptions& wait);

}  // namespace muster::admin
