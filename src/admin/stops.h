#pragma once

#include <string>

#include "admin/directory.h"
#include "admin/patience.h"

namespace muster::admin {

// ClusterQueues, the namespace's LocalQueues, and Volcano's Queues.
Directory directory_of_queues(net::Client& client, const dialects::Catalog& catalog,
                              std::string space);

// `Stop::None` resumes it. Returns what became of it, to follow its label. Throws
// std::runtime_error with a message for people.
std::string set_stop(net::Client& client, const Entry& queue, dialects::Stop stop,
                     const Patience& patience);

}  // namespace muster::admin
