#include "runtime/bidding.h"

#include "views/reason.h"

namespace muster::runtime {

dialects::Bid bid_for(dialects::Object work, Scheduler& scheduler, Time now) {
  using enum dialects::Bid::Kind;
  using Basis = engine::Estimate::Basis;
  const auto [starts_now, estimate, refusal] = scheduler.preview(std::move(work), now);
  if (starts_now) return {Now};
  std::string reason = refusal.says_something() ? views::describe(refusal) : "has nothing to start";
  const bool may_be_bought = scheduler.settings().autoscaling.is_on && refusal.lacks_room();
  if (estimate.basis == Basis::NotReady || (estimate.basis == Basis::NeverFits && !may_be_bought))
    return {Never, std::move(reason)};
  return {Later, std::move(reason),
          estimate.start == kNever ? std::nullopt : std::optional(estimate.start - now)};
}

}  // namespace muster::runtime
