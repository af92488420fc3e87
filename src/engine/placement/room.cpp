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

bool Room::scores_better(DomainId left, DomainId right) const {
  for (DomainId a = left, b = right; a != b; a = tree().parent(a), b = tree().parent(b)) {
    if (cells_[a].score != cells_[b].score) return cells_[a].score < cells_[b].score;
  }
  return left < right;
}

// Most nodes of a busy cluster are full, and a scan of the columns rules them out at once.
void Room::count_all() {
  const std::vector<uint8_t> has_room = ledger_.columns().nodes_with_room(fit_.demands());
  cells_.resize(tree().size());
  for (auto domain = static_cast<DomainId>(cells_.size()); domain-- > 0;) {
    if (!tree().is_node(domain)) {
      cells_[domain] = sum_children(domain);
    } else if (has_room[tree().node_at(domain)] != 0) {
      cells_[domain] = count_node(domain);
    }
  }
}

void Room::recount(DomainId domain) {
  for (const DomainId child : tree().children(domain)) {
    if (tree().stamp(child) <= stamp_) continue;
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
          .score = scorer_.node(ledger_, mix_, *spec_.shape, node, copies)};
}

Room::Cell Room::sum_children(DomainId domain) const {
  int64_t pods = 0;
  Cell sum{.penalty = INT32_MAX};
  for (const DomainId child : tree().children(domain)) {
    const Cell& cell = cells_[child];
    pods += cell.pods;
    sum.most = std::max(sum.most, cell.most);
    sum.penalty = std::min(sum.penalty, cell.pods > 0 ? cell.penalty : INT32_MAX);
  }
  sum.pods = static_cast<int32_t>(std::min(pods, kMaxPods));
  if (tree().is_bundle(domain)) return sum;
  if (!spec_.slices.empty()) sum.pods -= sum.pods % slice_size(tree().level_of(domain));
  sum.score = scorer_.domain(sum.pods);
  return sum;
}

}  // namespace muster::engine
