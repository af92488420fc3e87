#include "engine/fit/eligibility.h"

#include "engine/fit/node_fit.h"

namespace muster::engine {

void Eligibility::refresh(const Ledger& ledger) {
  if (revision_ == ledger.revision()) return;
  allowed_.resize(ledger.node_limit());
  for (NodeId id = 0; id < ledger.node_limit(); ++id) {
    if (ledger.revision(id) <= revision_) continue;
    const Node& node = ledger.node(id);
    allowed_[id] = ledger.exists(id) && NodeFit::eligible(rules_, node);
    if (const int32_t now = rules_.penalty(node); now != penalty(id)) {
      penalties_.resize(ledger.node_limit());
      penalties_[id] = now;
    }
  }
  revision_ = ledger.revision();
}

}  // namespace muster::engine
