#pragma once

#include <optional>

#include <boost/json/object.hpp>

#include "service/views/status_snapshot.h"
#include "service/views/view_query.h"

// Encodes the lists of a snapshot, filtered to what one caller may see.
namespace muster::views {

// Returns nothing if the query's route is not a list. Throws HttpError.
std::optional<boost::json::object> list_for(const ViewQuery& query, const StatusSnapshot& snapshot,
                                            const MayRead& may_read);
// The cluster's totals, which name no workload.
boost::json::object overview_of(const StatusSnapshot& snapshot);
boost::json::object encode(const status::WorkloadRow& row, const MayRead& may_read);

}  // namespace muster::views
