#include "dialects/devices/allocation.h"

#include <algorithm>
#include <set>

#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "formats/editable.h"

namespace muster::dialects {
namespace {

namespace json = boost::json;

const ClaimSpec::Choice& choice_named(const ClaimSpec& spec, const std::string& name) {
  for (const std::vector<ClaimSpec::Choice>& request : spec.requests) {
    const auto found = std::ranges::find(request, name, &ClaimSpec::Choice::name);
    if (found != request.end()) return *found;
  }
  throw std::logic_error("an allocated device must be for a request of its claim");
}

json::object encode_amounts(const Amounts& amounts) {
  json::object encoded;
  for (const auto& [name, amount] : amounts) encoded[name] = format_amount(name, amount);
  return encoded;
}

// A pool's name may contain slashes, but a driver's and a device's may not.
json::object encode_result(const ResourceClaim& claim, const DeviceAllocation& allocated,
                           size_t index) {
  const size_t first = allocated.device.find('/');
  const size_t last = allocated.device.rfind('/');
  json::object result = {{"request", allocated.choice},
                         {"driver", allocated.device.substr(0, first)},
                         {"pool", allocated.device.substr(first + 1, last - first - 1)},
                         {"device", allocated.device.substr(last + 1)}};
  if (allocated.admin_access) result["adminAccess"] = true;
  if (const std::string& source = choice_named(*claim.spec, allocated.choice).tolerations_json;
      !source.empty())
    result["tolerations"] = formats::parse_editable(source);
  if (allocated.amounts.empty()) return result;
  const std::string& uid = claim.metadata.uid;
  result["shareID"] = fmt::format("{:02x}{}", index, uid.substr(std::min<size_t>(2, uid.size())));
  result["consumedCapacity"] = encode_amounts(allocated.amounts);
  return result;
}

}  // namespace

std::string encode_allocation(const ResourceClaim& claim, const ClaimAllocation& allocation,
                              const std::map<std::string, DeviceClass>& classes, Time now) {
  json::value encoded;
  json::object& devices = mapping_at(encoded, {"devices"});
  std::map<std::string, std::set<std::string>> by_class;
  std::set<std::string> chosen;
  for (size_t index = 0; index < allocation.devices.size(); ++index) {
    const std::string& name = allocation.devices[index].choice;
    json::object result = encode_result(claim, allocation.devices[index], index);
    if (const auto own = allocation.conditions.find(allocation.devices[index].device);
        own != allocation.conditions.end()) {
      const auto& [required, failures] = own->second;
      result["bindingConditions"] = json::array(required.begin(), required.end());
      result["bindingFailureConditions"] = json::array(failures.begin(), failures.end());
    }
    list_in(devices, "results").push_back(std::move(result));
    by_class[choice_named(*claim.spec, name).device_class].insert(name);
    chosen.insert({name, name.substr(0, name.find('/'))});
  }
  for (const auto& [name, requests] : by_class) {
    for (const std::string& source :
         classes.contains(name) ? classes.at(name).configs : std::vector<std::string>()) {
      json::object& config =
          mapping_at(list_in(devices, "config").emplace_back(formats::parse_editable(source)), {});
      config["source"] = "FromClass";
      config["requests"] = json::array(requests.begin(), requests.end());
    }
  }
  for (const std::string& source : claim.spec->configs) {
    json::value config = formats::parse_editable(source);
    mapping_at(config, {})["source"] = "FromClaim";
    const json::array& requests = list_in(config.as_object(), "requests");
    const auto is_chosen = [&](const json::value& name) {
      return name.is_string() && chosen.contains(name.get_string().c_str());
    };
    if (requests.empty() || std::ranges::any_of(requests, is_chosen))
      list_in(devices, "config").push_back(config);
  }
  if (!allocation.conditions.empty()) encoded.as_object()["allocationTimestamp"] = format_time(now);
  if (!allocation.node.empty()) {
    json::object term;
    list_in(term, "matchFields")
        .push_back(json::object{{"key", "metadata.name"},
                                {"operator", "In"},
                                {"values", json::array(1, json::string(allocation.node))}});
    list_in(mapping_at(encoded, {"nodeSelector"}), "nodeSelectorTerms").push_back(term);
  } else if (!allocation.node_selector_json.empty()) {
    encoded.as_object()["nodeSelector"] = formats::parse_editable(allocation.node_selector_json);
  }
  return json::serialize(encoded);
}

std::string encode_extended_claim(const ObjectMeta& pod, const ClaimSpec& spec,
                                  const ClaimAllocation& allocation) {
  json::value claim = json::object{{"apiVersion", "resource.k8s.io/v1"}, {"kind", "ResourceClaim"}};
  json::object& metadata = mapping_at(claim, {"metadata"});
  metadata = {{"name", extended_claim_name(pod)}, {"namespace", pod.ns}};
  metadata["annotations"].emplace_object()["resource.kubernetes.io/extended-resource-claim"] =
      "true";
  list_in(metadata, "ownerReferences")
      .push_back({{"apiVersion", "v1"},
                  {"kind", "Pod"},
                  {"name", pod.name},
                  {"uid", pod.uid},
                  {"controller", true}});
  for (const std::vector<ClaimSpec::Choice>& request : spec.requests) {
    const ClaimSpec::Choice& choice = request[0];
    json::value exactly =
        json::object{{"deviceClassName", choice.device_class}, {"count", choice.count}};
    const auto allocated =
        std::ranges::find(allocation.devices, choice.name, &DeviceAllocation::choice);
    if (allocated == allocation.devices.end()) continue;
    if (choice.is_fraction)
      mapping_at(exactly, {"capacity", "requests"}) = encode_amounts(allocated->amounts);
    list_in(mapping_at(claim, {"spec", "devices"}), "requests")
        .push_back({{"name", choice.name}, {"exactly", exactly}});
  }
  return json::serialize(claim);
}

}  // namespace muster::dialects
