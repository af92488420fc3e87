#include "assembly/devices/wishes.h"

#include <algorithm>

#include <fmt/format.h>

#include "assembly/claim_terms.h"
#include "engine/devices/allocator.h"

namespace muster::assembly {
namespace {

using namespace dialects;

void append(const DeviceWish& more, DeviceWish& wish) {
  std::ranges::copy(more.requests, std::back_inserter(wish.requests));
  std::ranges::copy(more.constraints, std::back_inserter(wish.constraints));
  if (wish.noun.empty()) wish.noun = more.noun;
}

// A share of a device counts as the largest part that it takes of any capacity.
Amount thousandths_of_each(const ClaimSpec::Choice& choice, const DeviceClass& device_class,
                           const Trait::Verdict& devices) {
  // With no device to go by, as before the first node is bought, the class says what they are.
  if (devices.most_local == 0 && !devices.has_remote)
    return is_accelerator(device_class.extended_resource) || names_accelerator(choice.device_class)
               ? kWholeCard
               : 0;
  double part = 0;
  for (const Capacity& capacity : devices.capacities) {
    const auto asked = choice.amounts.find(capacity.name);
    const Amount share = asked == choice.amounts.end() ? capacity.usual.value_or(capacity.amount)
                                                       : capacity.share_for(asked->second);
    part = std::max(part, static_cast<double>(share) /
                              static_cast<double>(std::max<Amount>(1, capacity.amount)));
  }
  if (part == 0 || part >= 1 || devices.thousandths == 0) return devices.thousandths;
  return std::max<Amount>(1, static_cast<Amount>(part * static_cast<double>(devices.thousandths)));
}

// The one that was allocated, or until then the first.
const ClaimSpec::Choice& counted_choice(const DeviceClaim& claim,
                                        const std::vector<ClaimSpec::Choice>& request) {
  const auto taken = std::ranges::find_if(request, [&](const ClaimSpec::Choice& choice) {
    return claim.allocation() &&
           std::ranges::count(claim.allocation()->grants, choice.name, &Grant::choice) > 0;
  });
  return taken == request.end() ? request[0] : *taken;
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

std::optional<Blocker> Wishes::constrain(const Pod& pod, PodShape& shape, Labels& labels,
                                         DeviceTies& ties) {
  ties.topics.push_back(Claims::kAnyDevice);
  std::optional<Blocker> blocker = pod.spec.common->cards ? add_cards(pod, shape) : std::nullopt;
  for (const DeviceClaim& claim : claims_.of(pod, &ties.topics)) {
    const std::string own = claim.spec ? add_claim(claim, shape, labels, ties) : "";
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
  DeviceWish wish = cards.devices;
  if (cards.mebibytes > 0 && !is_claimed) {
    const Amount unit = inventory_.memory_factor();
    wish.requests[0][0].amounts[std::string(kMemory)] = (cards.mebibytes + unit - 1) / unit;
  }
  if (!is_claimed) shape.devices = wish;
  for (const std::string& resource : cards.moved) shape.requests.set(resource, 0);
  count_vgpus(pod, wish, shape);
  if (!cards.problem.empty()) return Blocker{Blocker::Kind::Invalid, cards.problem};
  if (!cards.is_fraction) return std::nullopt;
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

// Memory counts as its part of the smallest card that the pod could get, until it runs on one.
void Wishes::count_vgpus(const Pod& pod, const DeviceWish& wish, PodShape& shape) const {
  const auto own = pod.phase == Phase::Running ? inventory_.card_sizes().find(pod.spec.node)
                                               : inventory_.card_sizes().end();
  const CardSizes sizes =
      own == inventory_.card_sizes().end() ? CardSizes{inventory_.smallest_card()} : own->second;
  for (const std::vector<DeviceChoice>& request : wish.requests) {
    if (!is_vgpu(request[0])) continue;
    add_vgpu_charges(request[0], pod.spec.common->cards->is_fraction, shape);
    shape.devices.thousandths += thousandths_of(request[0], sizes);
  }
}

// A pod's own claim stays in its wish once it is allocated: it is given up if the pod is not bound.
std::string Wishes::add_claim(const DeviceClaim& claim, PodShape& shape, Labels& labels,
                              DeviceTies& ties) {
  const Asked asked = read(claim, ties);
  const Allocation* allocation = claim.allocation();
  if (!claim.is_shared()) {
    shape.charges.add(asked.charges);
    shape.devices.thousandths += asked.thousandths;
    std::ranges::copy(asked.card_charges, std::back_inserter(shape.card_charges));
  } else {
    shape.shared_claims.push_back(
        {claim.shared_name(), {}, asked.charges, asked.thousandths, asked.card_charges});
  }
  for (const std::vector<ClaimSpec::Choice>& request : claim.spec->requests)
    shape.requests.set(request[0].resource, 0);
  if (allocation && claim.is_shared()) {
    const std::string node = claims_.node_of(*allocation);
    if (allocation->reach || node != Inventory::kNetwork)
      shape.node_rules.required.push_back(allocation->reach.value_or(only_node(node)));
    if (!inventory_.pools_on(node).empty())
      std::ranges::copy(claims_.grants_of(claim), std::back_inserter(shape.devices.allocated));
    if (shape.devices.noun.empty()) shape.devices.noun = asked.local.noun;
    return {};
  }
  append(asked.local, shape.devices);
  if (claim.is_shared() && !asked.local.empty())
    keep_on_one_node("devices " + claim.shared_name(), shape, labels);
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
                       choice.millionths,
                       claim.shared_name()});
    if (choice.is_fraction)
      choices.back().attributes.push_back({std::string(kDivisible), Operator::Exists});
    const bool is_counted = &choice == &counted_choice(claim, request);
    if (!choice.is_admin && !choice.is_fraction)
      count_choice(choice, trait.verdict, is_counted, charges, asked);
  }
  if (!has_local && !has_remote && asked.fault.empty() && !inventory_.fault().empty())
    asked.fault = "matches no device; " + inventory_.fault();
  asked.charges.add(charges);
  DeviceWish& wish = has_remote && !has_local ? asked.remote : asked.local;
  if (wish.noun.empty())
    wish.noun = fmt::format("suitable devices of the class {}", request[0].device_class);
  wish.requests.push_back(std::move(choices));
}

void Wishes::count_choice(const ClaimSpec::Choice& choice, const Trait::Verdict& devices,
                          bool is_counted, Resources& charges, Asked& asked) const {
  const DeviceClass& device_class = inventory_.classes().at(choice.device_class);
  const Amount count = choice.takes_all ? static_cast<Amount>(devices.most_local) : choice.count;
  const Amount each = thousandths_of_each(choice, device_class, devices);
  if (is_counted) asked.thousandths += count * each;
  const auto as = [&](const std::string& resource) {
    // A container that names the resource asks for whole ones, whatever the devices are.
    const bool is_part =
        resource == kGpu && choice.resource.empty() && each > 0 && each < kWholeCard;
    return is_part ? Resources::Entry{std::string(kGpuThousandths), count * each}
                   : Resources::Entry{resource, count};
  };
  if (!device_class.extended_resource.empty())
    return charges.raise_to({as(device_class.extended_resource)});
  const std::string by_class = choice.device_class + std::string(kDeviceClassSuffix);
  charges.raise_to({{by_class, count}});
  // Another class may offer the same devices under the name of an accelerator.
  if (!is_counted || devices.resource.empty() ||
      std::ranges::count(settings_.charging.transformations, by_class, &Transformation::input) > 0)
    return;
  const auto [resource, amount] = as(devices.resource);
  asked.card_charges.push_back({.resource = resource, .each = amount, .is_implied = true});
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
