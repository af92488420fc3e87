#pragma once

#include <optional>

#include "engine/placement/attempt.h"
#include "engine/placement/stepwise.h"

namespace muster::engine {

// Finds the cheapest nodes for a request. From single nodes outwards to the widest level allowed:
//
//   generate  the domains whose counts say that the part may fit, most promising first;
//   check     each by filling it, which is exact;
//   score     what came out by its Cost, until no candidate left can do better.
//
// A group is filled by running the same search for each of its parts inside the domain.
class Search {
 public:
  explicit Search(Attempt& attempt)
      : attempt_(attempt), request_(attempt.request()), tree_(attempt.tree()), stepwise_(attempt) {}

  std::optional<Proposal> run();
  Stepwise& stepwise() { return stepwise_; }

 private:
  std::optional<Proposal> place(const Part& part, DomainId scope);
  std::optional<Proposal> place_at_level(const Part& part, DomainId scope, int level);
  std::optional<Proposal> scatter(const Part& pod_set);

  std::optional<Proposal> fill(const Part& part, DomainId domain);
  std::optional<Proposal> fill_by_count(const Part& pod_set, DomainId domain);
  std::optional<Proposal> fill_in_order(const Part& group, DomainId domain, bool reversed);
  std::optional<Proposal> fill_as_one(const Part& group, DomainId domain);
  bool may_hold(const Part& part, DomainId domain);
  bool meets_bound(const Part& part, DomainId domain, const Proposal& proposal);

  int64_t least_penalty(const Part& part, DomainId scope);
  bool counting_is_exact(const Part& part) const;

  Attempt& attempt_;
  const Request& request_;
  const Tree& tree_;
  Stepwise stepwise_;
};

}  // namespace muster::engine
