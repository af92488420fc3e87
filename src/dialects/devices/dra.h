#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "dialects/object_meta.h"
#include "formats/cel/cel.h"
#include "model/device.h"
#include "model/node_rules.h"

// Dynamic resource allocation. The decoders throw InputError only for an object without a name.
namespace muster::dialects {

inline constexpr std::string_view kClaimFinalizer = "resource.kubernetes.io/delete-protection";
// A container can request the devices of a class as a resource with this prefix.
inline constexpr std::string_view kClassResourcePrefix = "deviceclass.resource.kubernetes.io/";
inline constexpr std::string_view kExtendedEntry = "for its resources";
// The attribute of a device whose memory can be shared.
inline constexpr std::string_view kDivisible = "divisible memory";
inline constexpr size_t kMaxReservations = 256;
inline constexpr int kMaxDevicesPerClaim = 32;

struct DeviceClass {
  ObjectMeta metadata;
  std::vector<cel::Expression> selectors = {};
  std::vector<std::string> configs = {};  // as JSON
  std::string extended_resource = {};
  std::string error = {};
};

// The conditions that a device's controller must report in a claim before the pod is bound.
struct BindingConditions {
  std::vector<std::string> required = {};
  std::vector<std::string> failures = {};

  bool operator==(const BindingConditions&) const = default;
};

struct ResourceSlice {
  struct Entry {
    Device device;  // named "driver/pool/device"
    cel::CelValue cel_value = {};
    std::vector<Taint> taints = {};
    std::vector<std::pair<std::string, Amount>> consumes = {};  // by "set/counter"
    std::string node = {};
    // For a device that is not local to a node: the nodes that can use it. The JSON is empty if all
    // can.
    NodeSelector node_selector = {};
    std::string node_selector_json = {};
    BindingConditions conditions = {};
    bool binds_to_node = false;  // usable only on its first pod's node
    std::string error = {};      // why this device alone is not used
  };

  ObjectMeta metadata;
  std::string pool = {};  // "driver/pool"
  int64_t generation = 0;
  int64_t slices = 1;
  std::vector<Entry> entries = {};
  Amounts counters = {};
  std::string error = {};
};

// An empty driver, pool or device matches every one.
struct DeviceTaintRule {
  ObjectMeta metadata;
  std::optional<Taint> taint = {};  // none if the rule has no effect
  std::string driver = {};
  std::string pool = {};
  std::string device = {};
  std::string device_class = {};
  std::vector<cel::Expression> selectors = {};
  std::string error = {};

  // Takes "driver/pool/device".
  bool selects_by_name(std::string_view full_name) const;
};

// The `spec.devices` of a ResourceClaim or of its template.
struct ClaimSpec {
  struct Choice {
    std::string name;  // "request" or "request/subrequest"
    std::string device_class = {};
    std::vector<cel::Expression> selectors = {};
    std::vector<Toleration> tolerations = {};
    std::string tolerations_json = {};
    int count = 1;
    bool takes_all = false;
    bool is_admin = false;
    Amounts amounts = {};
    // The remaining fields are set only in a claim that Muster creates.
    std::string resource = {};
    bool is_fraction = false;
    int64_t millionths = 0;
  };

  std::vector<std::vector<Choice>> requests = {};
  std::vector<DeviceConstraint> constraints = {};
  std::vector<std::string> configs = {};  // as JSON
};

// An entry of a claim's `status.reservedFor`.
struct ClaimConsumer {
  std::string resource;  // "pods" or "podgroups"
  std::string name;
  std::string uid;
  std::string api_group = {};

  bool operator==(const ClaimConsumer&) const = default;
};

// A claim's `status.allocation`.
struct ClaimAllocation {
  std::vector<DeviceAllocation> devices = {};
  std::string node = {};  // if the devices are local to one
  std::optional<NodeSelector> node_selector = {};
  std::string node_selector_json = {};                       // set only in Muster's own allocations
  std::map<std::string, BindingConditions> conditions = {};  // by device
};

struct ResourceClaim {
  ObjectMeta metadata;
  std::shared_ptr<const ClaimSpec> spec = {};
  std::optional<ClaimAllocation> allocation = {};
  std::vector<ClaimConsumer> reserved_for = {};
  // The conditions that device controllers report as true, as pairs of device and type.
  std::set<std::pair<std::string, std::string>> true_conditions = {};
  std::vector<std::string> finalizers = {};
  std::string owner_uid = {};
  std::string error = {};
};

struct ResourceClaimTemplate {
  ObjectMeta metadata;
  std::shared_ptr<const ClaimSpec> spec = {};
  std::string error = {};
};

// An entry of a pod's or a PodGroup's `resourceClaims`.
struct ClaimEntry {
  std::string name;
  std::string claim = {};  // from the spec, or for a template from the status
  std::string claim_template = {};

  bool is_equivalent_to(const ClaimEntry& other) const {
    return name == other.name && claim_template == other.claim_template &&
           (!claim_template.empty() || claim == other.claim);
  }
  bool operator==(const ClaimEntry&) const = default;
};

// A container's request for an extended resource, which DRA may serve.
struct ExtendedResourceRequest {
  std::string container = {};
  std::string request = {};  // the request's name in the claim
  std::string resource = {};
  int count = 1;

  bool operator==(const ExtendedResourceRequest&) const = default;
};

inline std::string pool_of(const std::string& device) {
  return device.substr(0, device.rfind('/'));
}

// Whether a driver's or a class's name says that it is for GPUs, TPUs or NPUs.
bool names_accelerator(std::string_view name);
// Returns the same devices in a pool of another node.
ResourceSlice copy_to_node(ResourceSlice slice, const std::string& node);
// The slice that Cluster Autoscaler assumes for a node group that states only a driver and a count.
ResourceSlice assumed_slice(const std::string& driver, int gpus);

DeviceClass decode_device_class(const formats::Value& object);
ResourceSlice decode_slice(const formats::Value& object);
DeviceTaintRule decode_device_taint_rule(const formats::Value& object);
ResourceClaim decode_resource_claim(const formats::Value& object);
ResourceClaimTemplate decode_claim_template(const formats::Value& object);
// Throws InputError.
std::vector<ClaimEntry> decode_claim_entries(const formats::Value& object);
std::vector<ExtendedResourceRequest> decode_extended_requests(const formats::Value& spec);
std::string extended_claim_name(const ObjectMeta& pod);

}  // namespace muster::dialects
