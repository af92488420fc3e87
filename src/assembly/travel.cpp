#include "assembly/travel.h"

#include <fmt/format.h>

#include "dialects/dispatch/passport.h"

namespace muster::assembly {
namespace {

void drop_wishes(Group& group) {
  group.wish = {};
  for (Group& child : group.children) drop_wishes(child);
}

}  // namespace

// Work that has quota stays where it was meant to be, whatever becomes of its queue.
void find_destination(Assembly& assembly, const QueueBook& book, const Settings& settings) {
  if (!settings.dispatching.is_on) return;
  const dialects::WorkloadObject* record = assembly.record;
  const dialects::Submission* work = assembly.submission();
  if (record && (record->status.admission || !record->status.cluster.empty())) {
    assembly.is_dispatched = !record->status.cluster.empty() || book.dispatch_check(*record) ||
                             (work && work->delegated);
  } else {
    assembly.is_dispatched = book.route(assembly.identity->space, assembly.queue).dispatches;
  }
  const dialects::volcano::Job* own = assembly.volcano_job();
  const bool is_ours_to_run =
      own && settings.volcano.controllers && settings.answers_to(own->scheduler);
  assembly.may_travel = assembly.is_dispatched && work && work->passport &&
                        ((work->delegated && work->suspendable) || is_ours_to_run);
}

std::optional<Blocker> travel_blocker(const Assembly& assembly) {
  const auto refuse = [](std::string message) {
    return Blocker{Blocker::Kind::Invalid, std::move(message)};
  };
  const dialects::Submission* work = assembly.submission();
  if (!assembly.is_dispatched) {
    if (!work || !work->delegated) return std::nullopt;
    return refuse("is left to a manager by its managedBy, but its queue sends work to no cluster");
  }
  if (assembly.may_travel)
    return work->passport->problem.empty() ? std::nullopt
                                           : std::optional(refuse(work->passport->problem));
  const std::string start = "its queue sends work to other clusters";
  if (!work || !work->passport || !work->suspendable)
    return refuse(fmt::format("{}, where this {} cannot go", start, assembly.kind_name()));
  return refuse(fmt::format("{}, so it must be created with {}: {}", start,
                            fmt::join(work->endpoint.api->managed_by_at, "."),
                            dialects::kDispatchController));
}

void leave_placing_to_worker(Workload& workload) {
  drop_wishes(workload.root);
  workload.topology.clear();
  workload.enrolment.edit().fewest.reset();
  workload.enrolment.edit().caps.clear();
}

}  // namespace muster::assembly
