#include "engine/placement/room.h"

#include <algorithm>

namespace muster::engine {
namespace {

constexpr int64_t kMaxPods = 1'000'000'000;

}  // namespace

Room::Room(const Ledger& ledger, const Scorer& scorer, const Mix& mix, Spec spec,
           std::shared_ptr<Eligibility> eligibility, Overlay overlay)
    : ledger_(ledger),
      scorer_(scorer),
      mix_(mix),
      spec_(std::move(spec)),
      fit_(ledger, *spec_.shape),
      need_(Mix::need_of(*spec_.shape)),
      eligibility_(std::move(eligibility)),
      overlay_(std::move(overlay)),
      node_slice_size_(slice_size(tree().node_level())) {}

void Room::refresh() {
  if (stamp_ == tree().stamp(Tree::kRoot)) return;
  eligibility_->refresh(ledger_);
  if (cells_.empty()) {
    count_all();
  } else {
    recount(Tree::kRoot);
  }
  stamp_ = tree().stamp(Tree::kRoot);
}

int32_t Room::slice_size(int level) const {
  const auto rule = std::ranges::find(spec_.slices, level, &SliceRule::level);
  return rule == spec_.slices.end() ? 1 : rule->size;
}

// Most nodes of a busy cluster are full, and a scan of the columns rules them out at once.
void Room::count_all() {
  const std::vector<uint8_t> has_room = ledger_.columns().nodes_with_room(fit_.demands());
  cells_.resize(tree().size());
  const auto leaves = tree().below(Tree::kRoot, tree().node_level());
  for (DomainId domain = *leaves.begin(); domain-- > 0;) {
    for (const DomainId child : tree().children(domain)) {
      if (tree().is_node(child) && has_room[tree().node_at(child)] != 0)
        cells_[child] = count_node(child);
    }
    cells_[domain] = sum_children(domain);
  }
}

void Room::recount(DomainId domain) {
  const uint64_t known = stamp_;
  for (const DomainId child : tree().children(domain)) {
    if (tree().stamp(child) <= known) continue;
    if (tree().is_node(child)) {
      cells_[child] = count_node(child);
    } else {
      recount(child);
    }
  }
  cells_[domain] = sum_children(domain);
}

Room::Cell Room::count_node(DomainId leaf) const {
  const NodeId node = tree().node_at(leaf);
  if (!eligibility_->allows(node) || (spec_.labelled_only && !tree().labelled(leaf))) return {};
  const int32_t copies = fit_.copies(node);
  int32_t pods = overlay_.limits.empty() ? copies : std::min(copies, overlay_.limits[node]);
  if (node_slice_size_ > 1) pods -= pods % node_slice_size_;
  if (pods == 0) return {};
  const int32_t peer_penalty = overlay_.penalties.empty() ? 0 : overlay_.penalties[node];
  return {.pods = pods,
          .most = pods,
          .penalty = eligibility_->penalty(node) + ledger_.penalty(spec_.shape->node_rules, node) +
                     peer_penalty,
          .score = scorer_.node(ledger_, mix_, need_, node, copies)};
}

Room::Cell Room::sum_children(DomainId domain) const {
  int64_t pods = 0;
  Cell sum;
  for (const DomainId child : tree().children(domain)) {
    const Cell& cell = cells_[child];
    pods += cell.pods;
    sum.most = std::max(sum.most, cell.most);
    sum.penalty = std::min(sum.penalty, cell.penalty);
  }
  sum.pods = static_cast<int32_t>(std::min(pods, kMaxPods));
  if (tree().is_bundle(domain)) return sum;
  if (!spec_.slices.empty()) sum.pods -= sum.pods % slice_size(tree().level_of(domain));
  if (sum.pods == 0) sum.penalty = Cell{}.penalty;
  sum.score = scorer_.domain(sum.pods);
  return sum;
}

}  // namespace muster::engine
