#include "clients/kube/lease.h"

#include <algorithm>
#include <limits>

#include <boost/json/serialize.hpp>

#include "formats/editable.h"
#include "formats/value.h"

namespace muster::kube {
namespace {

// The API's integers have 32 bits. The limit is one less, so that the count can still be
// incremented.
int64_t count_in(const formats::Value& value) {
  return std::clamp<int64_t>(value.integer().value_or(0), 0,
                             std::numeric_limits<int32_t>::max() - 1);
}

}  // namespace

Lease decode_lease(std::string_view json) {
  formats::JsonParser parser;
  const formats::Value lease = parser.parse(json);
  if (!lease["metadata"]["resourceVersion"]) lease.reject("it has no resourceVersion");
  const formats::Value spec = lease["spec"];
  return {.metadata = lease["metadata"].json(),
          .spec = {.holder = spec["holderIdentity"].text(),
                   .duration = std::chrono::seconds(count_in(spec["leaseDurationSeconds"])),
                   .acquire_time = spec["acquireTime"].text(),
                   .renew_time = spec["renewTime"].text(),
                   .transitions = count_in(spec["leaseTransitions"])}};
}

std::string encode_lease(const Lease& lease, const std::string& name) {
  namespace json = boost::json;
  const Lease::Spec& spec = lease.spec;
  json::object fields{
      {"holderIdentity", spec.holder},
      {"leaseDurationSeconds", std::chrono::ceil<std::chrono::seconds>(spec.duration).count()},
      {"renewTime", spec.renew_time},
      {"leaseTransitions", spec.transitions}};
  if (!spec.acquire_time.empty()) fields["acquireTime"] = spec.acquire_time;

  json::object object{{"apiVersion", "coordination.k8s.io/v1"}, {"kind", "Lease"}};
  object["metadata"] = lease.metadata.empty() ? json::object{{"name", name}}
                                              : formats::parse_editable(lease.metadata);
  object["spec"] = std::move(fields);
  return json::serialize(object);
}

}  // namespace muster::kube
