#include "dialects/multikueue/writes.h"

#include <chrono>
#include <utility>

#include "dialects/request_builders.h"

namespace muster::dialects {

Requests encode(const WorkerWrite& write, const WriteContext& /*context*/) {
  using enum WorkerWrite::Verb;
  const std::string path = path_at(write.endpoint, write.object);
  if (write.verb == Create) return {create_request(path, write.json)};
  if (write.verb == RequestBid) {
    kube::Request dry_run = create_request(path, write.json);
    dry_run.path += "?dryRun=All";
    dry_run.timeout = std::chrono::seconds(10);
    return {std::move(dry_run)};
  }
  const boost::json::object preconditions =
      write.verb == Delete ? same_uid(write.object) : at_version(write.object);
  return {delete_request(path,
                         {{"preconditions", preconditions}, {"propagationPolicy", "Foreground"}})};
}

Requests encode(const MirrorStatus& change, const WriteContext& /*context*/) {
  return {replace_status(path_at(change.endpoint, change.object), change.object, change.json)};
}

}  // namespace muster::dialects
