#pragma once

#include "service/views/status_snapshot.h"
#include "service/views/view_query.h"

// Encodes the lists of a snapshot, filtered to what one caller may see. All of these functions may
// throw HttpError.
namespace muster::views {

// Returns nothing if the query's route is not a list.
std::optional<boost::json::object> list_for(const ViewQuery& query, const StatusSnapshot& snapshot,
                                            const MayRead& may_read);
boost::json::object overview_of(const StatusSnapshot& snapshot);
boost::json::object encode(const WorkloadRow& row, const MayRead& may_read);

// The text without the name of the workload "namespace/name", unless the caller may see that.
std::string redact_name(std::string text, const std::string& workload, const MayRead& may_read);
void require_access(const std::string& ns, const MayRead& may_read);

}  // namespace muster::views
