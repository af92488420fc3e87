#include "scheduler/loop/bid.h"

#include "scheduler/status/messages.h"

namespace muster::loop {

dialects::Bid bid_for(dialects::Object work, Scheduler& scheduler, Time now) {
  return bid_from(scheduler.preview(std::move(work), now, false), now);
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
