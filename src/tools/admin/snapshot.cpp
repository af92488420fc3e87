#include "tools/admin/snapshot.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "tools/admin/listing.h"
#include "tools/admin/redaction.h"

namespace muster::admin {
namespace {

constexpr std::string_view kSnapshotFormat = "snapshot.muster.dev/v1";

// Returns an object that records the snapshot's time, because a simulation starts at the creation
// time of its youngest object. No real namespace can have this name.
std::string clock_at(std::chrono::system_clock::time_point now) {
  return fmt::format(R"({{"apiVersion":"v1","kind":"Namespace","metadata":)"
                     R"({{"name":"snapshot.muster.dev","creationTimestamp":"{}"}}}})",
                     format_time(std::chrono::floor<std::chrono::seconds>(now)));
}

}  // namespace

Snapshot take_snapshot(http::Client& client, const Settings& settings) {
  const dialects::Catalog catalog(settings);
  const Redactor redactor(settings);
  Snapshot snapshot{fmt::format("{{\"apiVersion\":\"{}\",\"kind\":\"List\",\"items\":[\n{}",
                                kSnapshotFormat, clock_at(std::chrono::system_clock::now()))};
  for (const dialects::Kind& kind : catalog.kinds()) {
    const Listed listed = list(client, kind, {}, [&](const formats::Value& object) {
      snapshot.json.append(",\n").append(boost::json::serialize(redactor.redact(object)));
      ++snapshot.objects;
    });
    if (listed != Listed::Forbidden) continue;
    snapshot.forbidden.push_back(resource_name(kind.plural, kind.group));
    if (!kind.only_name.empty()) snapshot.forbidden.back() += fmt::format("/{}", kind.only_name);
  }
  if (snapshot.forbidden.size() == catalog.kinds().size())
    throw std::runtime_error("you may list none of the kinds that Muster reads in all namespaces");
  const boost::json::array forbidden(snapshot.forbidden.begin(), snapshot.forbidden.end());
  snapshot.json += fmt::format("\n],\"forbidden\":{}}}\n", boost::json::serialize(forbidden));
  return snapshot;
}

}  // namespace muster::admin
