#include "dialects/volcano/queue_status.h"

#include <absl/strings/ascii.h>
#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>

namespace muster::dialects::volcano {

std::string encode_queue_status(const VolcanoQueueStatus& status) {
  const char* closed = status.allocated.empty() ? "Closed" : "Closing";
  boost::json::object fields = {{"state", status.is_closed ? closed : "Open"}};
  for (const char* phase : {"Pending", "Inqueue", "Running", "Completed", "Unknown"}) {
    const auto count = status.groups.find(phase);
    fields[absl::AsciiStrToLower(phase)] = count == status.groups.end() ? 0 : count->second;
  }
  boost::json::object& allocated = fields["allocated"].emplace_object();
  for (const auto& [resource, amount] : status.allocated)
    allocated[resource] = format_amount(resource, amount);
  return boost::json::serialize(fields);
}

}  // namespace muster::dialects::volcano
