#include "assembly/devices/wishes.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/devices/allocator.h"

namespace muster::assembly {
namespace {

using namespace dialects;

constexpr Amount kCard = 1000;

void append(const DeviceWish& more, DeviceWish& wish) {
  std::ranges::copy(more.requests, std::back_inserter(wish.requests));
  std::ranges::copy(more.constraints, std::back_inserter(wish.constraints));
  wish.thousandths += more.thousandths;
  if (wish.noun.empty()) wish.noun = more.noun;
}

// Of one card. Memory alone counts as its part of the smallest.
Amount thousandths_of(const CardWish& cards, const DeviceChoice& choice, Amount smallest_card) {
  if (choice.millionths > 0) return (choice.millionths + kCard - 1) / kCard;
  if (cards.mebibytes == 0 || cards.mebibytes >= smallest_card) return kCard;
  return (kCard * cards.mebibytes + smallest_card - 1) / smallest_card;
}

// No real label has a space.
void keep_together(const DeviceClaim& claim, PodShape& shape, Labels& labels) {
  const std::string label =
      "devices " + (claim.key.empty() ? claim.group->name + '/' + claim.entry : claim.key);
  labels.set(label, "used");
  shape.peer_terms.push_back({.topology_key = std::string(kHostnameLabel),
                              .pods = {.labels = {{label, Operator::In, {"used"}}}}});
}

bool has_choice(const DeviceWish& wish, const std::string& name) {
  return std::ranges::any_of(wish.requests, [&](const std::vector<DeviceChoice>& request) {
    return std::ranges::count(request, name, &DeviceChoice::name) > 0;
  });
}

}  // namespace

bool Wishes::concern(const PodTemplate& pods) const {
  return pods.common->cards || !pods.common->device_claims.empty() ||
         std::ranges::any_of(pods.common->extended, [&](const ExtendedAsk& one) {
           return inventory_.class_serving(one.resource) != nullptr;
         });
}

std::optional<Blocker> Wishes::constrain(const Pod& pod, Leads leads, PodShape& shape,
                                         Labels& labels, DeviceTies& ties) {
  ties.topics.push_back(Claims::kAnyDevice);
  std::optional<Blocker> blocker = pod.spec.common->cards ? add_cards(pod, shape) : std::nullopt;
  for (const DeviceClaim& claim : claims_.of(pod, &ties.topics)) {
    const std::string own = claim.spec ? add_claim(claim, leads, shape, labels, ties) : "";
    const std::string& fault = claim.fault.empty() ? own : claim.fault;
    if (fault.empty() || blocker) continue;
    const std::string name =
        claim.key.empty() || claim.is_own ? claim.entry : claim.key.substr(claim.key.find('/') + 1);
    blocker = {Blocker::Kind::Incomplete,
               fmt::format("needs the device claim {}, which {}", name, fault)};
  }
  return blocker;
}

std::optional<Blocker> Wishes::add_cards(const Pod& pod, PodShape& shape) {
  const CardWish& cards = *pod.spec.common->cards;
  const bool is_claimed = cards.is_fraction && !settings_.fraction_class.empty();
  if (settings_.is_simulated && !is_claimed) inventory_.share_whole_gpus();
  if (!is_claimed) shape.devices = cards.devices;
  for (const std::string& resource : cards.moved) {
    if (!cards.is_fraction) shape.charges.add({{resource, shape.requests[resource]}});
    shape.requests.set(resource, 0);
  }
  for (const std::vector<DeviceChoice>& request : cards.devices.requests) {
    if (is_vgpu(request[0]))
      shape.devices.thousandths +=
          request[0].count * thousandths_of(cards, request[0], inventory_.smallest_card());
  }
  if (!cards.is_fraction) return std::nullopt;
  shape.charges.set(kGpuThousandths, shape.devices.thousandths);
  // A kubelet asks a plugin or a driver only for what a container names.
  const std::string resource = fraction_resource(settings_.fraction_class);
  const bool is_named =
      std::ranges::count(pod.spec.common->extended, resource, &ExtendedAsk::resource) > 0;
  if (is_named || pod.metadata.uid.empty() || settings_.is_simulated ||
      (!is_claimed && inventory_.smallest_card() == 0))
    return std::nullopt;
  return Blocker{
      Blocker::Kind::Invalid,
      fmt::format("a part of a GPU needs a limit of {}, which Muster's webhook adds", resource)};
}

// A pod's own claim stays in its wish once it is allocated: it is given up if the pod is not bound.
std::string Wishes::add_claim(const DeviceClaim& claim, Leads leads, PodShape& shape,
                              Labels& labels, DeviceTies& ties) {
  const Asked asked = read(claim, ties);
  const Allocation* allocation = claim.allocation();
  const bool stands_for_it = claim.is_own || leads(claim);
  if (stands_for_it) shape.charges.add(asked.charges);
  for (const std::vector<ClaimSpec::Choice>& request : claim.spec->requests)
    shape.requests.set(request[0].resource, 0);
  if (allocation && !claim.is_own) {
    const std::string node = claims_.node_of(*allocation);
    if (allocation->reach || node != Inventory::kNetwork)
      shape.node_rules.required.push_back(allocation->reach.value_or(only_node(node)));
    return {};
  }
  if (stands_for_it) append(asked.local, shape.devices);
  if (!claim.is_own && !asked.local.empty()) keep_together(claim, shape, labels);
  if (!asked.fault.empty() || asked.remote.empty()) return asked.fault;
  append(asked.remote, ties.remote);
  ties.topics.push_back(Claims::kRemoteDevices);
  const std::string lack = reach_remote(asked.remote, shape);
  return allocation ? "" : lack;
}

Wishes::Asked Wishes::read(const DeviceClaim& claim, DeviceTies& ties) {
  Asked asked;
  for (const std::vector<ClaimSpec::Choice>& request : claim.spec->requests) {
    for (const ClaimSpec::Choice& choice : request) {
      const auto known = inventory_.classes().find(choice.device_class);
      if (known == inventory_.classes().end())
        return {.fault = "names the missing DeviceClass " + choice.device_class};
      if (!known->second.problem.empty())
        return {.fault = fmt::format("names the DeviceClass {}: {}", choice.device_class,
                                     known->second.problem)};
    }
    read_request(claim, request, asked, ties);
  }
  for (DeviceConstraint constraint : claim.spec->constraints) {
    for (std::string& name : constraint.choices) name.insert(0, claim.prefix());
    int sides = 0;
    for (DeviceWish* wish : {&asked.local, &asked.remote}) {
      if (std::ranges::none_of(constraint.choices,
                               [&](const std::string& name) { return has_choice(*wish, name); }))
        continue;
      wish->constraints.push_back(constraint);
      ++sides;
    }
    if (sides > 1)
      asked.fault =
          "has a constraint between devices on a node and on the network, which Muster does not "
          "support";
  }
  return asked;
}

// A queue is charged for whichever choice may be taken.
void Wishes::read_request(const DeviceClaim& claim, const std::vector<ClaimSpec::Choice>& request,
                          Asked& asked, DeviceTies& ties) {
  std::vector<DeviceChoice> choices;
  Resources charges;
  bool has_local = claim.is_extended();
  bool has_remote = false;
  for (const ClaimSpec::Choice& choice : request) {
    const Trait& trait = *ties.traits.emplace_back(inventory_.trait_for(choice));
    if (!trait.verdict.error.empty()) asked.fault = "has a selector that " + trait.verdict.error;
    has_local |= trait.verdict.most_local > 0;
    has_remote |= trait.verdict.has_remote;
    choices.push_back({claim.prefix() + choice.name,
                       {{trait.attribute, Operator::Exists}},
                       {},
                       {},
                       choice.count,
                       choice.takes_all,
                       choice.is_admin,
                       choice.amounts,
                       choice.millionths});
    if (choice.is_fraction)
      choices.back().attributes.push_back({std::string(kDivisible), Operator::Exists});
    if (choice.is_admin || choice.is_fraction) continue;
    const std::string& resource = inventory_.classes().at(choice.device_class).extended_resource;
    charges.raise_to(
        {{resource.empty() ? choice.device_class + std::string(kDeviceClassSuffix) : resource,
          choice.takes_all ? static_cast<Amount>(trait.verdict.most_local) : choice.count}});
  }
  if (!has_local && !has_remote && asked.fault.empty() && !inventory_.fault().empty())
    asked.fault = "matches no device; " + inventory_.fault();
  asked.charges.add(charges);
  DeviceWish& wish = has_remote && !has_local ? asked.remote : asked.local;
  if (!request[0].is_admin && !request[0].is_fraction) wish.thousandths += kCard * request[0].count;
  if (wish.noun.empty())
    wish.noun = fmt::format("suitable devices of the class {}", request[0].device_class);
  wish.requests.push_back(std::move(choices));
}

std::string Wishes::reach_remote(const DeviceWish& wish, PodShape& shape) const {
  const Devices devices = inventory_.devices_on(Inventory::kNetwork);
  for (const std::vector<DeviceChoice>& request : wish.requests) {
    std::set<NodeTerm> terms;
    for (const Device& device : devices.all) {
      const auto suits = [&](const DeviceChoice& choice) {
        return matches(choice.attributes, device.attributes);
      };
      if (std::ranges::none_of(request, suits)) continue;
      const Inventory::Entry& entry = *inventory_.entry(device.name);
      terms.insert(entry.reach.begin(), entry.reach.end());
      if (entry.reach_source.empty()) terms.insert(any_node()[0]);
    }
    shape.node_rules.required.emplace_back(terms.begin(), terms.end());
  }
  const bool are_left =
      engine::device_copies({devices, claims_.use_of(devices, Inventory::kNetwork)}, wish, 1) > 0;
  return are_left ? "" : "waits for devices on the network that are in use";
}

}  // namespace muster::assembly
