#include "scheduler/cache/devices/device_request_builder.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/devices/allocator.h"
#include "scheduler/cache/claim_terms.h"

namespace muster::cache {
namespace {

using namespace dialects;

void append(const DeviceRequest& more, DeviceRequest& device_request) {
  std::ranges::copy(more.requests, std::back_inserter(device_request.requests));
  std::ranges::copy(more.constraints, std::back_inserter(device_request.constraints));
  if (device_request.description.empty()) device_request.description = more.description;
}

// A share of a device counts as the largest fraction that it takes of any capacity.
Amount thousandths_of_each(const ClaimSpec::Choice& choice, const DeviceClass& device_class,
                           const SelectorMatch::Summary& devices) {
  // With no matching device, as before the first node is added, the class decides whether these are
  // accelerators.
  if (devices.max_per_node == 0 && !devices.has_remote)
    return is_accelerator(device_class.extended_resource) || names_accelerator(choice.device_class)
               ? kWholeCard
               : 0;
  double part = 0;
  for (const DeviceCapacity& capacity : devices.capacities) {
    const auto asked = choice.amounts.find(capacity.name);
    const Amount share = asked == choice.amounts.end()
                             ? capacity.default_share.value_or(capacity.amount)
                             : capacity.share_for(asked->second);
    part = std::max(part, static_cast<double>(share) /
                              static_cast<double>(std::max<Amount>(1, capacity.amount)));
  }
  if (part == 0 || part >= 1 || devices.thousandths == 0) return devices.thousandths;
  return std::max<Amount>(1, static_cast<Amount>(part * static_cast<double>(devices.thousandths)));
}

// The choice that was allocated, or the first choice until one is.
const ClaimSpec::Choice& counted_choice(const DeviceClaim& claim,
                                        const std::vector<ClaimSpec::Choice>& request) {
  const auto taken = std::ranges::find_if(request, [&](const ClaimSpec::Choice& choice) {
    return claim.allocation() && std::ranges::count(claim.allocation()->devices, choice.name,
                                                    &DeviceAllocation::choice) > 0;
  });
  return taken == request.end() ? request[0] : *taken;
}

bool has_choice(const DeviceRequest& device_request, const std::string& name) {
  return std::ranges::any_of(device_request.requests,
                             [&](const std::vector<DeviceChoice>& request) {
                               return std::ranges::count(request, name, &DeviceChoice::name) > 0;
                             });
}

}  // namespace

bool DeviceRequestBuilder::applies_to(const PodTemplate& pods) const {
  return pods.common->cards || !pods.common->device_claims.empty() ||
         std::ranges::any_of(pods.common->extended_requests,
                             [&](const ExtendedResourceRequest& one) {
                               return inventory_.class_serving(one.resource) != nullptr;
                             });
}

std::optional<Blocker> DeviceRequestBuilder::constrain(const Pod& pod, PodShape& shape,
                                                       Labels& labels, DeviceRefs& refs) {
  refs.dependencies.push_back(ResourceClaimCache::kAnyDevice);
  std::optional<Blocker> blocker = pod.spec.common->cards ? add_cards(pod, shape) : std::nullopt;
  for (const DeviceClaim& claim : claims_.claims_of(pod, &refs.dependencies)) {
    const std::string own = claim.spec ? add_claim(claim, shape, labels, refs) : "";
    const std::string& error = claim.error.empty() ? own : claim.error;
    if (error.empty() || blocker) continue;
    const std::string name =
        claim.key.empty() || claim.is_own ? claim.entry : claim.key.substr(claim.key.find('/') + 1);
    blocker = {Blocker::Kind::Incomplete,
               fmt::format("needs the device claim {}, which {}", name, error)};
  }
  return blocker;
}

std::optional<Blocker> DeviceRequestBuilder::add_cards(const Pod& pod, PodShape& shape) {
  const SharedGpuRequest& cards = *pod.spec.common->cards;
  const bool is_claimed = cards.is_fraction && !settings_.fraction_class.empty();
  if (settings_.is_simulated && !is_claimed) inventory_.share_whole_gpus();
  DeviceRequest device_request = cards.devices;
  if (cards.mebibytes > 0 && !is_claimed) {
    const Amount unit = inventory_.memory_factor();
    device_request.requests[0][0].amounts[std::string(kMemory)] =
        (cards.mebibytes + unit - 1) / unit;
  }
  if (!is_claimed) shape.devices = device_request;
  for (const std::string& resource : cards.quota_only_resources) shape.requests.set(resource, 0);
  count_vgpus(pod, device_request, shape);
  if (!cards.error.empty()) return Blocker{Blocker::Kind::Invalid, cards.error};
  if (!cards.is_fraction) return std::nullopt;
  // The kubelet calls a plugin or a driver only for the resources that a container names.
  const std::string resource = fraction_resource(settings_.fraction_class);
  const bool is_named = std::ranges::count(pod.spec.common->extended_requests, resource,
                                           &ExtendedResourceRequest::resource) > 0;
  if (is_named || pod.metadata.uid.empty() || settings_.is_simulated ||
      (!is_claimed && inventory_.smallest_card() == 0))
    return std::nullopt;
  return Blocker{
      Blocker::Kind::Invalid,
      fmt::format("a part of a GPU needs a limit of {}, which Muster's webhook adds", resource)};
}

// Requested memory counts as its fraction of the smallest card that the pod could get, until the
// pod runs on a known card.
void DeviceRequestBuilder::count_vgpus(const Pod& pod, const DeviceRequest& device_request,
                                       PodShape& shape) const {
  const auto own = pod.phase == Phase::Running ? inventory_.card_sizes().find(pod.spec.node)
                                               : inventory_.card_sizes().end();
  const CardSizes sizes =
      own == inventory_.card_sizes().end() ? CardSizes{inventory_.smallest_card()} : own->second;
  for (const std::vector<DeviceChoice>& request : device_request.requests) {
    if (!is_vgpu(request[0])) continue;
    add_vgpu_charges(request[0], pod.spec.common->cards->is_fraction, shape);
    shape.devices.thousandths += thousandths_of(request[0], sizes);
  }
}

// A pod's own claim stays in its request after allocation, because the allocation is given up if
// the pod is not bound.
std::string DeviceRequestBuilder::add_claim(const DeviceClaim& claim, PodShape& shape,
                                            Labels& labels, DeviceRefs& refs) {
  const ClaimRequest claim_request = read(claim, refs);
  const ClaimAllocation* allocation = claim.allocation();
  if (!claim.is_shared()) {
    shape.charges.add(claim_request.charges);
    shape.devices.thousandths += claim_request.thousandths;
    std::ranges::copy(claim_request.card_charges, std::back_inserter(shape.card_charges));
  } else {
    shape.shared_claims.push_back({claim.shared_name(),
                                   {},
                                   claim_request.charges,
                                   claim_request.thousandths,
                                   claim_request.card_charges});
  }
  for (const std::vector<ClaimSpec::Choice>& request : claim.spec->requests)
    shape.requests.set(request[0].resource, 0);
  if (allocation && claim.is_shared()) {
    const std::string node = claims_.node_of(*allocation);
    if (allocation->node_selector || node != DeviceInventory::kNetwork)
      shape.node_rules.required.push_back(allocation->node_selector.value_or(only_node(node)));
    if (!inventory_.pools_on(node).empty())
      std::ranges::copy(claims_.local_allocations_of(claim),
                        std::back_inserter(shape.devices.allocated));
    if (shape.devices.description.empty())
      shape.devices.description = claim_request.local.description;
    return {};
  }
  append(claim_request.local, shape.devices);
  if (claim.is_shared() && !claim_request.local.empty())
    keep_on_one_node("devices " + claim.shared_name(), shape, labels);
  if (!claim_request.error.empty() || claim_request.remote.empty()) return claim_request.error;
  append(claim_request.remote, refs.remote);
  refs.dependencies.push_back(ResourceClaimCache::kRemoteDevices);
  const std::string lack = constrain_remote(claim_request.remote, shape);
  return allocation ? "" : lack;
}

DeviceRequestBuilder::ClaimRequest DeviceRequestBuilder::read(const DeviceClaim& claim,
                                                              DeviceRefs& refs) {
  ClaimRequest claim_request;
  for (const std::vector<ClaimSpec::Choice>& request : claim.spec->requests) {
    for (const ClaimSpec::Choice& choice : request) {
      const auto known = inventory_.classes().find(choice.device_class);
      if (known == inventory_.classes().end())
        return {.error = "names the missing DeviceClass " + choice.device_class};
      if (!known->second.error.empty())
        return {.error = fmt::format("names the DeviceClass {}: {}", choice.device_class,
                                     known->second.error)};
    }
    read_request(claim, request, claim_request, refs);
  }
  for (DeviceConstraint constraint : claim.spec->constraints) {
    for (std::string& name : constraint.choices) name.insert(0, claim.prefix());
    int sides = 0;
    for (DeviceRequest* device_request : {&claim_request.local, &claim_request.remote}) {
      if (std::ranges::none_of(constraint.choices, [&](const std::string& name) {
            return has_choice(*device_request, name);
          }))
        continue;
      device_request->constraints.push_back(constraint);
      ++sides;
    }
    if (sides > 1)
      claim_request.error =
          "has a constraint between devices on a node and on the network, which Muster does not "
          "support";
  }
  return claim_request;
}

// The queue is charged for the largest of the choices, since any of them may be allocated.
void DeviceRequestBuilder::read_request(const DeviceClaim& claim,
                                        const std::vector<ClaimSpec::Choice>& request,
                                        ClaimRequest& claim_request, DeviceRefs& refs) {
  std::vector<DeviceChoice> choices;
  Resources charges;
  bool has_local = claim.is_extended();
  bool has_remote = false;
  for (const ClaimSpec::Choice& choice : request) {
    const SelectorMatch& match = *refs.matches.emplace_back(inventory_.match_for(choice));
    if (!match.summary.error.empty())
      claim_request.error = "has a selector that " + match.summary.error;
    has_local |= match.summary.max_per_node > 0;
    has_remote |= match.summary.has_remote;
    choices.push_back({claim.prefix() + choice.name,
                       {{match.attribute, Operator::Exists}},
                       {},
                       {},
                       choice.count,
                       choice.takes_all,
                       choice.is_admin,
                       choice.amounts,
                       choice.millionths,
                       claim.shared_name()});
    if (choice.is_fraction)
      choices.back().attributes.push_back({std::string(kDivisible), Operator::Exists});
    const bool is_counted = &choice == &counted_choice(claim, request);
    if (!choice.is_admin && !choice.is_fraction)
      count_choice(choice, match.summary, is_counted, charges, claim_request);
  }
  if (!has_local && !has_remote && claim_request.error.empty() && !inventory_.first_error().empty())
    claim_request.error = "matches no device; " + inventory_.first_error();
  claim_request.charges.add(charges);
  DeviceRequest& device_request =
      has_remote && !has_local ? claim_request.remote : claim_request.local;
  if (device_request.description.empty())
    device_request.description =
        fmt::format("suitable devices of the class {}", request[0].device_class);
  device_request.requests.push_back(std::move(choices));
}

void DeviceRequestBuilder::count_choice(const ClaimSpec::Choice& choice,
                                        const SelectorMatch::Summary& devices, bool is_counted,
                                        Resources& charges, ClaimRequest& claim_request) const {
  const DeviceClass& device_class = inventory_.classes().at(choice.device_class);
  const Amount count = choice.takes_all ? static_cast<Amount>(devices.max_per_node) : choice.count;
  const Amount each = thousandths_of_each(choice, device_class, devices);
  if (is_counted) claim_request.thousandths += count * each;
  const auto as = [&](const std::string& resource) {
    // A container that names the resource asks for whole units, whatever the devices are.
    const bool is_part =
        resource == kGpu && choice.resource.empty() && each > 0 && each < kWholeCard;
    return is_part ? Resources::Entry{std::string(kGpuThousandths), count * each}
                   : Resources::Entry{resource, count};
  };
  if (!device_class.extended_resource.empty())
    return charges.raise_to({as(device_class.extended_resource)});
  const std::string by_class = choice.device_class + std::string(kDeviceClassSuffix);
  charges.raise_to({{by_class, count}});
  // Another class may offer the same devices under an accelerator's resource name.
  if (!is_counted || devices.resource.empty() ||
      std::ranges::count(settings_.charging.transformations, by_class,
                         &ResourceTransformation::input) > 0)
    return;
  const auto [resource, amount] = as(devices.resource);
  claim_request.card_charges.push_back({.resource = resource, .each = amount, .is_implied = true});
}

std::string DeviceRequestBuilder::constrain_remote(const DeviceRequest& device_request,
                                                   PodShape& shape) const {
  const Devices devices = inventory_.devices_on(DeviceInventory::kNetwork);
  for (const std::vector<DeviceChoice>& request : device_request.requests) {
    std::set<NodeTerm> terms;
    for (const Device& device : devices.all) {
      const auto suits = [&](const DeviceChoice& choice) {
        return matches(choice.attributes, device.attributes);
      };
      if (std::ranges::none_of(request, suits)) continue;
      const DeviceInventory::Entry& entry = *inventory_.entry(device.name);
      terms.insert(entry.node_selector.begin(), entry.node_selector.end());
      if (entry.node_selector_json.empty()) terms.insert(any_node()[0]);
    }
    shape.node_rules.required.emplace_back(terms.begin(), terms.end());
  }
  const bool are_left =
      engine::device_copies({devices, claims_.use_of(devices, DeviceInventory::kNetwork)},
                            device_request, 1) > 0;
  return are_left ? "" : "waits for devices on the network that are in use";
}

}  // namespace muster::cache
