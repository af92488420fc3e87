#include "engine/placement/placer.h"

#include <algorithm>

#include <fmt/format.h>

#include "engine/placement/diagnosis.h"
#include "engine/placement/search.h"

namespace muster::engine {

namespace {

// The search may have seated unlike members in another order, so the largest go first here.
bool grant_devices(Ledger& ledger, Placement& placement) {
  const auto wish_of = [](const Assignment* one) -> const DeviceWish& {
    return one->member->profile->shape->devices;
  };
  std::vector<Assignment*> order;
  for (Assignment& one : placement.assignments) {
    if (!wish_of(&one).empty()) order.push_back(&one);
  }
  if (order.empty()) return true;
  std::ranges::stable_sort(order, std::greater(),
                           [&](const Assignment* one) { return wish_of(one).thousandths; });
  Transaction seated(ledger);
  for (Assignment* one : order) {
    one->grants =
        ledger.slot(seated.add({.node = one->node, .profile = one->member->profile})).grants;
    if (!one->grants) return false;
  }
  return true;
}

}  // namespace

Placement Placer::place(const Workload& workload, NodeOfMember node_of, Refusal* why) {
  if (workload.is_remote()) return {.is_remote = true};
  terrain_.forest.update(terrain_.ledger);
  Placement placement{.steps = -terrain_.rooms.steps()};
  const size_t trees = place_in_tree(workload, node_of, 0, placement, why);
  for (size_t choice = 1; choice < trees && placement.assignments.empty(); ++choice) {
    place_in_tree(workload, node_of, choice, placement, nullptr);
  }
  placement.steps += terrain_.rooms.steps();
  return placement;
}

size_t Placer::place_in_tree(const Workload& workload, NodeOfMember node_of, size_t choice,
                             Placement& placement, Refusal* why) {
  for (int most_seats = kMaxWorkloadPods;;) {
    const Request request =
        Request::read(workload, node_of, terrain_.ledger, terrain_.forest, most_seats, choice);
    if (request.invalid) {
      if (why) why->blocker = request.invalid;
      return request.choices;
    }
    const Reluctance reluctance{
        .shunned_nodes = workload.shunned_nodes,
        .unlabelled_nodes = !request.tree->all_labelled() &&
                            std::ranges::any_of(request.parts, &Part::prefers_labels)};
    if (reluctance.unlabelled_nodes || !reluctance.shunned_nodes.empty()) {
      try_request(request, reluctance, placement, nullptr);
    }
    if (placement.assignments.empty()) most_seats = try_request(request, {}, placement, why);

    const std::optional<int>& minimum = workload.root.minimum;
    if (!placement.assignments.empty() || !minimum ||
        most_seats < std::max<int64_t>(1, *minimum - std::ssize(request.placed))) {
      return request.choices;
    }
    why = nullptr;  // the reason is why all of them do not fit
  }
}

Request Placer::read(const Workload& workload, NodeOfMember node_of) {
  terrain_.forest.update(terrain_.ledger);
  return Request::read(workload, node_of, terrain_.ledger, terrain_.forest, kMaxWorkloadPods);
}

int Placer::try_request(const Request& request, const Reluctance& reluctance, Placement& placement,
                        Refusal* why) {
  Attempt attempt(terrain_, request, reluctance);
  if (const PeerFit* peers = attempt.peers()) {
    if (peers->has_too_many_terms()) {
      if (why) {
        why->blocker = {.message =
                            fmt::format("its pods have over {} different affinity and spread terms",
                                        PeerFit::kMaxTerms)};
      }
      return 0;
    }
    placement.tallies = peers->tallies();
  }
  Search search(attempt);
  const std::optional<Proposal> proposal = search.run();
  placement.steps += attempt.steps() + std::ssize(request.seats);
  if (!proposal) {
    if (why) why->shortfall = diagnose(attempt, search.stepwise());
    return request.parts[0].group->minimum ? most_that_may_fit(attempt, search.stepwise()) : 0;
  }
  const DomainId* leaf = proposal->leaves.data();
  placement.assignments.reserve(request.seats.size());
  for (const Seat& seat : request.seats) {
    placement.assignments.push_back({seat.member, request.tree->node_at(*leaf++)});
  }
  if (!grant_devices(terrain_.ledger, placement)) {
    placement.assignments.clear();
    if (why)
      why->shortfall = {.cause = Shortfall::Cause::SearchLimit,
                        .needed = static_cast<int>(request.seats.size())};
  }
  return 0;
}

}  // namespace muster::engine
