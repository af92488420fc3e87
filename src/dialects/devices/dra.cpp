#include "dialects/devices/dra.h"

#include <algorithm>

#include <absl/functional/function_ref.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/core/pod_requests.h"
#include "dialects/core/pod_shape.h"
#include "dialects/devices/plugins.h"
#include "dialects/fields.h"

namespace muster::dialects {
namespace {

using formats::InputError;
using formats::Value;

constexpr size_t kMaxEntries = 32;
constexpr size_t kMaxListValues = 64;
constexpr size_t kMaxDevicesPerSlice = 128;

std::vector<Value> at_most(size_t most, const Value& list) {
  std::vector<Value> items = list.items();
  if (items.size() > most) list.reject(fmt::format("has over {} entries", most));
  return items;
}

// Rejects unknown fields, because ignoring one could allocate a device twice.
void refuse_others(const Value& map, std::initializer_list<std::string_view> known) {
  for (const std::string& field : fields_other_than(map, known))
    throw InputError(fmt::format("Muster does not honour {}", field));
}

Amount amount_in(const Value& value) {
  const std::optional<Amount> amount = parse_amount(kMemory, value.text());
  if (!amount) value.reject(fmt::format("\"{}\" is not a quantity", value.text()));
  return *amount;
}

std::vector<cel::Expression> decode_selectors(const Value& list) {
  std::vector<cel::Expression> selectors;
  for (const Value& selector : at_most(kMaxEntries, list)) {
    try {
      selectors.emplace_back(selector["cel"]["expression"].text());
    } catch (const cel::Error& error) {
      throw InputError(fmt::format("a selector: {}", error.what()));
    }
  }
  return selectors;
}

std::vector<std::string> sources_of(const Value& list) {
  std::vector<std::string> sources;
  for (const Value& item : at_most(kMaxEntries, list)) sources.push_back(item.json());
  return sources;
}

DeviceCapacity decode_capacity(const Value& field) {
  const Value policy = field["requestPolicy"];
  const Value range = policy["validRange"];
  DeviceCapacity capacity{std::string(field.key()), amount_in(field["value"])};
  if (policy["default"]) capacity.default_share = amount_in(policy["default"]);
  for (const Value& size : policy["validValues"].items()) capacity.sizes.push_back(amount_in(size));
  std::ranges::sort(capacity.sizes);
  if (range["min"]) capacity.min = amount_in(range["min"]);
  if (range["step"]) capacity.step = amount_in(range["step"]);
  if (range["max"]) capacity.max = amount_in(range["max"]);
  return capacity;
}

// `type` is that of a single value, such as "int".
cel::CelValue decode_scalar(std::string_view type, const Value& value) {
  if (type == "int") return *value.integer();
  if (type == "bool") return *value.boolean();
  return type == "version" ? cel::CelValue(cel::parse_version(value.text())) : value.text();
}

// Returns an attribute's type and its values. The field of a list is the plural of its type.
std::pair<std::string_view, std::vector<Value>> values_of(const Value& field) {
  refuse_others(field,
                {"int", "bool", "string", "version", "ints", "bools", "strings", "versions"});
  if (field.fields().empty()) field.reject("has no value");
  const Value typed = field.fields()[0];
  if (!typed.key().ends_with('s')) return {typed.key(), {typed}};
  return {typed.key().substr(0, typed.key().size() - 1), at_most(kMaxListValues, typed)};
}

cel::CelValue decode_attribute(const Value& field) {
  const auto [type, values] = values_of(field);
  if (field[type]) return decode_scalar(type, values[0]);
  std::vector<cel::CelValue> list;
  for (const Value& value : values) list.push_back(decode_scalar(type, value));
  return std::make_shared<const std::vector<cel::CelValue>>(std::move(list));
}

// Groups fields as CEL's `device.attributes` and `device.capacity` do: by domain, then by name.
cel::CelValue by_domain(const Value& map, const std::string& driver,
                        absl::FunctionRef<cel::CelValue(const Value&)> decode) {
  std::map<std::string, cel::Map> domains;
  for (const Value& field : map.fields()) {
    const size_t slash = field.key().find('/');
    const std::string domain =
        slash == std::string::npos ? driver : std::string(field.key().substr(0, slash));
    domains[domain].entries.emplace(field.key().substr(slash + 1), decode(field));
  }
  cel::Map all{.is_open = true};
  for (auto& [domain, entries] : domains)
    all.entries.emplace(domain, std::make_shared<const cel::Map>(std::move(entries)));
  return std::make_shared<const cel::Map>(std::move(all));
}

void decode_attributes(const Value& map, const std::string& driver, Device& device) {
  for (const Value& field : map.fields()) {
    const std::string name = field.key().find('/') == std::string::npos
                                 ? fmt::format("{}/{}", driver, field.key())
                                 : std::string(field.key());
    const auto [type, values] = values_of(field);
    std::string value;
    for (const Value& one : values) {
      if (!value.empty()) value += kListSeparator;
      value += fmt::format("{} {}", type, one.text());
    }
    if (values.empty()) continue;
    device.attributes.set(name, value);
    if (name.ends_with("/nvlinkIsland")) device.attributes.set("island", value);
    if (name.ends_with("/pcieRoot")) device.attributes.set("pcie", value);
    if (name.ends_with("/numaNode") || name.ends_with("/numa"))
      device.attributes.set("numa", value);
  }
}

std::optional<Taint> decode_device_taint(const Value& taint) {
  if (equals_ignoring_case(taint["effect"].text(), "None")) return std::nullopt;
  return Taint{taint["key"].text(), taint["value"].text(),
               decode_effect(taint).value_or(Effect::NoSchedule)};
}

BindingConditions decode_binding_conditions(const Value& fields) {
  return {fields["bindingConditions"].texts(), fields["bindingFailureConditions"].texts()};
}

// A device's location and counters are read first. They count while another scheduler's claim holds
// the device, even if Muster cannot allocate it.
void decode_place(const Value& fields, const Value& spec, ResourceSlice::Entry& entry) {
  const Value place = spec["perDeviceNodeSelection"].boolean().value_or(false) ? fields : spec;
  entry.node = place["nodeName"].text();
  entry.device.shareable = fields["allowMultipleAllocations"].boolean().value_or(false);
  for (const Value& set : fields["consumesCounters"].items()) {
    for (const Value& counter : set["counters"].fields())
      entry.consumes.emplace_back(fmt::format("{}/{}", set["counterSet"].text(), counter.key()),
                                  amount_in(counter["value"]));
  }
  if (const Value selector = place["nodeSelector"]) {
    entry.node_selector = decode_node_selector(selector);
    entry.node_selector_json = selector.json();
  } else if (entry.node.empty() && !place["allNodes"].boolean().value_or(false)) {
    throw InputError("it needs nodeName, nodeSelector or allNodes");
  }
}

void decode_features(const Value& fields, const std::string& driver, ResourceSlice::Entry& entry) {
  refuse_others(fields, {"name", "attributes", "capacity", "taints", "consumesCounters", "nodeName",
                         "nodeSelector", "allNodes", "allowMultipleAllocations", "bindsToNode",
                         "bindingConditions", "bindingFailureConditions"});
  const auto quantity = [](const Value& field) {
    return cel::CelValue(cel::parse_quantity(field["value"].text()));
  };
  entry.cel_value = std::make_shared<const cel::Map>(
      cel::Map{{{"driver", driver},
                {"attributes", by_domain(fields["attributes"], driver, decode_attribute)},
                {"capacity", by_domain(fields["capacity"], driver, quantity)},
                {"allowMultipleAllocations", entry.device.shareable}}});
  decode_attributes(fields["attributes"], driver, entry.device);
  for (const Value& field : fields["capacity"].fields())
    entry.device.capacities.push_back(decode_capacity(field));
  if (entry.device.shareable && fields["capacity"][kMemory])
    entry.device.attributes.set(kDivisible, "");
  for (const Value& stated : fields["taints"].items()) {
    if (std::optional<Taint> taint = decode_device_taint(stated))
      entry.taints.push_back(std::move(*taint));
  }
  entry.conditions = decode_binding_conditions(fields);
  entry.device.needs_attaching = !entry.conditions.required.empty();
  entry.binds_to_node = fields["bindsToNode"].boolean().value_or(false);
}

ResourceSlice::Entry decode_device(const Value& fields, const Value& spec,
                                   const std::string& pool) {
  ResourceSlice::Entry entry{{.name = pool + '/' + fields["name"].text()}};
  capture_error(entry.error, [&] {
    try {
      decode_place(fields, spec, entry);
      decode_features(fields, spec["driver"].text(), entry);
    } catch (const cel::Error& error) {
      throw InputError(error.what());
    }
  });
  return entry;
}

ClaimSpec::Choice decode_request(const Value& fields, std::string name) {
  refuse_others(fields, {"name", "deviceClassName", "selectors", "allocationMode", "count",
                         "adminAccess", "tolerations", "capacity"});
  if (!fields["deviceClassName"]) throw InputError("deviceClassName is missing");
  return {std::move(name),
          fields["deviceClassName"].text(),
          decode_selectors(fields["selectors"]),
          decode_tolerations(fields["tolerations"]),
          fields["tolerations"] ? fields["tolerations"].json() : "",
          decode_int32(fields["count"], 1, kMaxDevicesPerClaim, 1),
          decode_choice<bool>(fields, "allocationMode",
                              {{"", false}, {"ExactCount", false}, {"All", true}}),
          fields["adminAccess"].boolean().value_or(false),
          decode_amounts(fields["capacity"]["requests"])};
}

DeviceConstraint decode_constraint(const Value& fields, const ClaimSpec& spec) {
  refuse_others(fields, {"requests", "matchAttribute", "distinctAttribute"});
  const bool distinct = static_cast<bool>(fields["distinctAttribute"]);
  DeviceConstraint constraint{fields[distinct ? "distinctAttribute" : "matchAttribute"].text(),
                              distinct};
  const std::vector<std::string> names = fields["requests"].texts();
  for (const std::vector<ClaimSpec::Choice>& request : spec.requests) {
    for (const ClaimSpec::Choice& choice : request) {
      const auto names_it = [&](const std::string& name) {
        return choice.name == name || choice.name.starts_with(name + '/');
      };
      if (names.empty() || std::ranges::any_of(names, names_it))
        constraint.choices.push_back(choice.name);
    }
  }
  return constraint;
}

std::shared_ptr<const ClaimSpec> decode_spec(const Value& devices) {
  ClaimSpec spec{.configs = sources_of(devices["config"])};
  for (const Value& request : at_most(kMaxEntries, devices["requests"])) {
    const std::string name = request["name"].text();
    std::vector<ClaimSpec::Choice>& choices = spec.requests.emplace_back();
    for (const Value& choice : at_most(8, request["firstAvailable"]))
      choices.push_back(decode_request(choice, name + '/' + choice["name"].text()));
    if (choices.empty())
      choices.push_back(decode_request(request["exactly"] ? request["exactly"] : request, name));
  }
  for (const Value& constraint : at_most(kMaxEntries, devices["constraints"]))
    spec.constraints.push_back(decode_constraint(constraint, spec));
  return std::make_shared<ClaimSpec>(std::move(spec));
}

std::string device_named_in(const Value& fields) {
  return fmt::format("{}/{}/{}", fields["driver"].text(), fields["pool"].text(),
                     fields["device"].text());
}

ClaimAllocation decode_allocation(const Value& fields) {
  ClaimAllocation allocation;
  for (const Value& result : fields["devices"]["results"].items()) {
    allocation.devices.push_back({result["request"].text(), device_named_in(result),
                                  decode_amounts(result["consumedCapacity"]),
                                  result["adminAccess"].boolean().value_or(false)});
    if (result["bindingConditions"])
      allocation.conditions[device_named_in(result)] = decode_binding_conditions(result);
  }
  if (!fields["nodeSelector"]) return allocation;
  const NodeSelector& selector =
      allocation.node_selector.emplace(decode_node_selector(fields["nodeSelector"]));
  if (selector.size() == 1 && selector[0].name.size() == 1 &&
      selector[0].name[0].op == Operator::In && selector[0].name[0].values.size() == 1)
    allocation.node = selector[0].name[0].values[0];
  return allocation;
}

std::vector<ExtendedResourceRequest> extended_requests_of(const Value& container, size_t position) {
  std::vector<ExtendedResourceRequest> requests;
  const Value resources = container["resources"];
  for (const Value& field : resources[resources["limits"] ? "limits" : "requests"].fields()) {
    if (field.key().find('/') == std::string::npos) continue;
    if (const Amount count = parse_amount(field.key(), field.text()).value_or(0); count > 0) {
      requests.push_back({container["name"].text(),
                          fmt::format("container-{}-request-{}", position, requests.size()),
                          std::string(field.key()),
                          static_cast<int>(std::min<Amount>(count, INT16_MAX))});
    }
  }
  return requests;
}

}  // namespace

bool names_accelerator(std::string_view name) {
  constexpr std::array kWords = {"gpu", "gpus", "mig", "tpu", "npu", "gaudi", "neuron"};
  const std::vector<std::string> words = split_words(std::string(name), ".-");
  return std::ranges::find_first_of(words, kWords) != words.end();
}

ResourceSlice copy_to_node(ResourceSlice slice, const std::string& node) {
  const size_t former = slice.pool.size();
  slice.metadata = {.name = node + '-' + slice.metadata.name};
  slice.pool += '-' + node;
  for (ResourceSlice::Entry& entry : slice.entries) {
    entry.device.name.replace(0, former, slice.pool);
    entry.node = node;
  }
  return slice;
}

ResourceSlice assumed_slice(const std::string& driver, int gpus) {
  namespace json = boost::json;
  json::array devices;
  for (int index = 0; index < gpus; ++index) {
    json::object device = {{"name", fmt::format("gpu-{}", index)}};
    device["attributes"].emplace_object()["type"].emplace_object()["string"] = "gpu";
    devices.push_back(std::move(device));
  }
  const json::object spec = {{"driver", driver},
                             {"nodeName", "assumed"},
                             {"pool", json::object{{"name", "gpus"}}},
                             {"devices", std::move(devices)}};
  const json::object slice = {{"metadata", json::object{{"name", driver}}}, {"spec", spec}};
  return decode_slice(formats::JsonParser().parse(json::serialize(slice)));
}

DeviceClass decode_device_class(const Value& object) {
  DeviceClass decoded{decode_metadata(object, ResourceScope::Cluster)};
  capture_error(decoded.error, [&] {
    decoded.selectors = decode_selectors(object["spec"]["selectors"]);
    decoded.configs = sources_of(object["spec"]["config"]);
    decoded.extended_resource = object["spec"]["extendedResourceName"].text();
  });
  return decoded;
}

bool DeviceTaintRule::selects_by_name(std::string_view full_name) const {
  const size_t first = full_name.find('/');
  const size_t last = full_name.rfind('/');
  return (driver.empty() || driver == full_name.substr(0, first)) &&
         (pool.empty() || pool == full_name.substr(first + 1, last - first - 1)) &&
         (device.empty() || device == full_name.substr(last + 1));
}

// A rule whose selectors cannot be read taints every device that it names.
DeviceTaintRule decode_device_taint_rule(const Value& object) {
  DeviceTaintRule rule{decode_metadata(object, ResourceScope::Cluster)};
  capture_error(rule.error, [&] {
    const Value selector = object["spec"]["deviceSelector"];
    if (!selector) return;
    rule.driver = selector["driver"].text();
    rule.pool = selector["pool"].text();
    rule.device = selector["device"].text();
    rule.device_class = selector["deviceClassName"].text();
    rule.taint = decode_device_taint(object["spec"]["taint"]);
    rule.selectors = decode_selectors(selector["selectors"]);
  });
  return rule;
}

ResourceSlice decode_slice(const Value& object) {
  ResourceSlice slice{decode_metadata(object, ResourceScope::Cluster)};
  capture_error(slice.error, [&] {
    const Value spec = object["spec"];
    slice.pool = spec["driver"].text() + '/' + spec["pool"]["name"].text();
    slice.generation = spec["pool"]["generation"].integer().value_or(0);
    slice.slices = spec["pool"]["resourceSliceCount"].integer().value_or(1);
    for (const Value& set : spec["sharedCounters"].items()) {
      for (const Value& counter : set["counters"].fields())
        slice.counters[fmt::format("{}/{}", set["name"].text(), counter.key())] =
            amount_in(counter["value"]);
    }
    for (const Value& device : at_most(kMaxDevicesPerSlice, spec["devices"]))
      slice.entries.push_back(decode_device(device, spec, slice.pool));
  });
  return slice;
}

// The status is read first, because the allocation counts even if the spec is invalid.
ResourceClaim decode_resource_claim(const Value& object) {
  ResourceClaim claim{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(claim.error, [&] {
    const Value status = object["status"];
    if (status["allocation"]) claim.allocation = decode_allocation(status["allocation"]);
    for (const Value& one : status["reservedFor"].items())
      claim.reserved_for.push_back(
          {one["resource"].text(), one["name"].text(), one["uid"].text(), one["apiGroup"].text()});
    for (const Value& device : status["devices"].items()) {
      for (const Value& condition : device["conditions"].items()) {
        if (equals_ignoring_case(condition["status"].text(), "True"))
          claim.true_conditions.emplace(device_named_in(device), condition["type"].text());
      }
    }
    claim.finalizers = object["metadata"]["finalizers"].texts();
    claim.owner_uid = decode_controller(object).value_or(OwnerReference{}).uid;
    claim.spec = decode_spec(object["spec"]["devices"]);
  });
  return claim;
}

ResourceClaimTemplate decode_claim_template(const Value& object) {
  ResourceClaimTemplate decoded{decode_metadata(object, ResourceScope::Namespaced)};
  capture_error(decoded.error,
                [&] { decoded.spec = decode_spec(object["spec"]["spec"]["devices"]); });
  return decoded;
}

std::vector<ClaimEntry> decode_claim_entries(const Value& object) {
  std::vector<ClaimEntry> entries;
  for (const Value& fields : at_most(kMaxEntries, object["spec"]["resourceClaims"])) {
    ClaimEntry entry{fields["name"].text(), fields["resourceClaimName"].text(),
                     fields["resourceClaimTemplateName"].text()};
    if (entry.claim.empty() == entry.claim_template.empty())
      fields.reject("each needs either resourceClaimName or resourceClaimTemplateName");
    bool is_needed = true;
    for (const Value& made : object["status"]["resourceClaimStatuses"].items()) {
      if (made["name"].text() != entry.name || entry.claim_template.empty()) continue;
      entry.claim = made["resourceClaimName"].text();
      is_needed = !entry.claim.empty();
    }
    if (is_needed) entries.push_back(std::move(entry));
  }
  return entries;
}

std::vector<ExtendedResourceRequest> decode_extended_requests(const Value& spec) {
  const std::vector<Value> init_containers = spec["initContainers"].items();
  size_t position = init_containers.size();
  std::vector<ExtendedResourceRequest> regular;
  for (const Value& container : spec["containers"].items())
    std::ranges::move(extended_requests_of(container, position++), std::back_inserter(regular));
  std::vector<ExtendedResourceRequest> requests;
  for (position = 0; position < init_containers.size(); ++position) {
    for (ExtendedResourceRequest& request :
         extended_requests_of(init_containers[position], position)) {
      // An init container ends before the others start, so it can reuse the devices of one of them.
      const auto later = std::ranges::find_if(regular, [&](const ExtendedResourceRequest& one) {
        return one.resource == request.resource && one.count >= request.count;
      });
      if (later != regular.end() && !is_sidecar(init_containers[position]))
        request = {request.container, later->request, later->resource, later->count};
      requests.push_back(std::move(request));
    }
  }
  std::ranges::move(regular, std::back_inserter(requests));
  return requests;
}

// The name includes the uid, so that a recreated pod does not find its predecessor's claim.
std::string extended_claim_name(const ObjectMeta& pod) {
  constexpr size_t kLongestPrefix = 200;
  std::string prefix = pod.name.substr(0, kLongestPrefix);
  if (prefix.ends_with('.')) prefix.pop_back();
  return fmt::format("{}-extended-resources-{}", prefix, pod.uid.substr(0, 8));
}

}  // namespace muster::dialects
