#include "scheduler/loop/bid.h"

#include "scheduler/status/messages.h"

namespace muster::loop {

dialects::Bid bid_for(dialects::Object work, Scheduler& scheduler, Time now) {
  const std::string own = dialects::metadata_of(work).ns;
  const engine::Preview preview = scheduler.preview(std::move(work), now, false);
  dialects::Bid bid = bid_from(preview, now);
  // The manager shows the reason to the job's owner, and cannot tell which names to hide in it.
  bid.reason =
      status::redact_names(std::move(bid.reason), status::mentioned_workloads(preview.refusal),
                           [&](const std::string& ns) { return ns == own; });
  return bid;
}

dialects::Bid bid_from(const engine::Preview& preview, Time now) {
  using enum dialects::Bid::Kind;
  using Basis = engine::StartEstimate::Basis;
  if (preview.starts_now) return {Now};
  const auto& [basis, start] = preview.estimate;
  return {basis == Basis::NotReady || basis == Basis::NeverFits ? Never : Later,
          status::describe(preview.refusal),
          start == kNever ? std::nullopt : std::optional(start - now)};
}

}  // namespace muster::loop
