#include "assembly/devices/wishes.h"

#include <algorithm>
#include <cmath>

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

Amount thousandths_in(int64_t millionths) { return (millionths + 999) / 1000; }

// A share of a device counts as the largest part that it takes of any capacity.
Amount thousandths_of_each(const ClaimSpec::Choice& choice, const DeviceClass& device_class,
                           const Trait::Verdict& devices) {
  if (choice.is_admin || choice.is_fraction) return 0;
  // With no device to go by, as before the first node is bought, the class says what they are.
  if (devices.most_local == 0 && !devices.has_remote)
    return is_accelerator(device_class.extended_resource) || names_accelerator(choice.device_class)
               ? kWholeCard
               : 0;
  double part = 0;
  for (const Capacity& capacity : devices.capacities) {
    const auto asked = choice.amounts.find(capacity.name);
    const Amount share =
        asked == choice.amounts.end() ? capacity.usual.value_or(capacity.amount) : asked->second;
    part = std::max(part, static_cast<double>(share) /
                              static_cast<double>(std::max<Amount>(1, capacity.amount)));
  }
  if (part == 0 || part >= 1) return devices.thousandths;
  return static_cast<Amount>(std::ceil(part * static_cast<double>(devices.thousandths)));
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
  const bool is_fraction = pod.spec.common->cards->is_fraction;
  if (!is_fraction) add_vgpu_charges(wish, shape);
  for (const std::vector<DeviceChoice>& request : wish.requests) {
    const DeviceChoice& choice = request[0];
    if (!is_vgpu(choice)) continue;
    const auto memory = choice.amounts.find(std::string(kMemory));
    const CardCharge by_memory{std::string(kGpuThousandths), choice.count,
                               memory == choice.amounts.end() ? kMaxAmount : memory->second,
                               kWholeCard};
    const Amount part = choice.count * thousandths_in(choice.millionths);
    shape.devices.thousandths += part > 0 ? part : by_memory.amount(sizes);
    if (is_fraction)
      part > 0 ? shape.charges.set(kGpuThousandths, part) : shape.card_charges.push_back(by_memory);
  }
}

// A pod's own claim stays in its wish once it is allocated: it is given up if the pod is not bound.
std::string Wishes::add_claim(const DeviceClaim& claim, PodShape& shape, Labels& labels,
                              DeviceTies& ties) {
  const Asked asked = read(claim, ties);
  const Allocation* allocation = claim.allocation();
  if (claim.is_own) {
    shape.charges.add(asked.charges);
    shape.devices.thousandths += asked.thousandths;
  } else {
    shape.shared_claims.push_back({claim.shared_name(), {}, asked.charges, asked.thousandths});
  }
  for (const std::vector<ClaimSpec::Choice>& request : claim.spec->requests)
    shape.requests.set(request[0].resource, 0);
  if (allocation && !claim.is_own) {
    const std::string node = claims_.node_of(*allocation);
    if (allocation->reach || node != Inventory::kNetwork)
      shape.node_rules.required.push_back(allocation->reach.value_or(only_node(node)));
    if (!inventory_.pools_on(node).empty())
      std::ranges::copy(claims_.grants_of(claim), std::back_inserter(shape.devices.allocated));
    if (shape.devices.noun.empty()) shape.devices.noun = asked.local.noun;
    return {};
  }
  append(asked.local, shape.devices);
  if (!claim.is_own && !asked.local.empty())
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
    const DeviceClass& device_class = inventory_.classes().at(choice.device_class);
    const Amount count =
        choice.takes_all ? static_cast<Amount>(trait.verdict.most_local) : choice.count;
    if (&choice == request.data())
      asked.thousandths += count * thousandths_of_each(choice, device_class, trait.verdict);
    if (choice.is_fraction)
      choices.back().attributes.push_back({std::string(kDivisible), Operator::Exists});
    if (choice.is_admin || choice.is_fraction) continue;
    const std::string& resource = device_class.extended_resource;
    charges.raise_to(
        {{resource.empty() ? choice.device_class + std::string(kDeviceClassSuffix) : resource,
          count}});
  }
  if (!has_local && !has_remote && asked.fault.empty() && !inventory_.fault().empty())
    asked.fault = "matches no device; " + inventory_.fault();
  asked.charges.add(charges);
  DeviceWish& wish = has_remote && !has_local ? asked.remote : asked.local;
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
