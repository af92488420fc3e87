#include "engine/placement/domain_capacity.h"

#include <algorithm>

namespace muster::engine {

void DomainCapacity::Cell::add(const Cell& child) {
  constexpr int32_t kMaxPods = 1'000'000'000;
  pods = std::min(pods + child.pods, kMaxPods);
  max_on_node = std::max(max_on_node, child.max_on_node);
  penalty = std::min(penalty, child.penalty);
}

DomainCapacity::DomainCapacity(const Ledger& ledger, const Scorer& scorer,
                               const FragmentationModel& model, Spec spec,
                               std::shared_ptr<Eligibility> eligibility, Overlay overlay)
    : ledger_(ledger),
      scorer_(scorer),
      model_(model),
      spec_(std::move(spec)),
      fit_(ledger, *spec_.shape),
      pod_size_(FragmentationModel::size_of(*spec_.shape)),
      eligibility_(std::move(eligibility)),
      overlay_(std::move(overlay)),
      node_slice_size_(slice_size(tree().node_level())) {
  const auto rule = std::ranges::find_if(spec_.slices, &SliceRule::is_exclusive);
  if (rule != spec_.slices.end()) exclusive_ = *rule;
}

void DomainCapacity::refresh() {
  if (stamp_ == tree().stamp(TopologyTree::kRoot)) return;
  eligibility_->refresh(ledger_);
  if (cells_.empty()) {
    count_all();
  } else {
    recount(TopologyTree::kRoot);
  }
  stamp_ = tree().stamp(TopologyTree::kRoot);
}

int32_t DomainCapacity::slice_size(int level) const {
  const auto rule = std::ranges::find(spec_.slices, level, &SliceRule::level);
  return rule == spec_.slices.end() ? 1 : rule->size;
}

void DomainCapacity::count_all() {
  cells_.resize(tree().size());
  const auto count = [&](NodeId node) {
    if (const DomainId leaf = tree().leaf_of(node); leaf != kNone)
      cells_[tree().parent(leaf)].add(cells_[leaf] = count_node(leaf));
  };
  // Most nodes of a busy cluster are full, and one scan of the free resources rules them all out.
  const auto& named = eligibility_->named();
  std::ranges::for_each(named ? *named : ledger_.free_resources().nodes_with_room(fit_.demands()),
                        count);
  for (DomainId domain = tree().first_leaf(); domain-- > 0;) {
    if (cells_[domain].max_on_node == 0) continue;
    complete(domain);
    if (domain != TopologyTree::kRoot) cells_[tree().parent(domain)].add(cells_[domain]);
  }
}

void DomainCapacity::recount(DomainId domain) {
  Cell sum;
  for (const DomainId child : tree().children(domain)) {
    const bool is_stale = tree().stamp(child) > stamp_;
    if (is_stale && tree().is_node(child)) {
      cells_[child] = count_node(child);
    } else if (is_stale) {
      recount(child);
    }
    sum.add(cells_[child]);
  }
  cells_[domain] = sum;
  complete(domain);
}

DomainCapacity::Cell DomainCapacity::count_node(DomainId leaf) const {
  const NodeId node = tree().node_at(leaf);
  if (!eligibility_->allows(node) || (spec_.labelled_only && !tree().labelled(leaf))) return {};
  const int32_t copies = fit_.copies(node);
  int32_t pods = overlay_.limits.empty() ? copies : std::min(copies, overlay_.limits[node]);
  if (exclusive_) pods = within_one_slice(leaf, pods);
  if (node_slice_size_ > 1) pods -= pods % node_slice_size_;
  if (pods == 0) return {};
  int32_t penalty = eligibility_->penalty(node) + ledger_.penalty(spec_.shape->node_rules, node) +
                    (overlay_.penalties.empty() ? 0 : overlay_.penalties[node]);
  if (overlay_.ranks) {
    constexpr int32_t kMaxScalable = INT32_MAX / NodeRanks::kCount - 1;
    penalty = NodeRanks::kCount * std::clamp(penalty, -kMaxScalable, kMaxScalable) +
              overlay_.ranks->of(node);
  }
  return {.pods = pods,
          .max_on_node = pods,
          .penalty = penalty,
          .score = scorer_.node(ledger_, model_, pod_size_, node, copies)};
}

// Turns the sum of the domain's children into the domain's own cell.
void DomainCapacity::complete(DomainId domain) {
  Cell& cell = cells_[domain];
  if (tree().is_bundle(domain)) return;
  if (!spec_.slices.empty()) cell.pods -= cell.pods % slice_size(tree().level_of(domain));
  // The score comes before the cut to one slice, because an exclusive slice denies the whole domain
  // to others.
  cell.score = scorer_.domain(cell.pods);
  if (exclusive_) cell.pods = within_one_slice(domain, cell.pods);
  if (cell.pods == 0) cell.penalty = Cell{}.penalty;
}

int32_t DomainCapacity::within_one_slice(DomainId domain, int32_t pods) const {
  const int level = tree().level_of(domain);
  if (pods == 0 || level < exclusive_->level) return pods;
  const bool is_taken = level == exclusive_->level && overlay_.has_exclusive_conflict &&
                        overlay_.has_exclusive_conflict(
                            tree().node_at(tree().below(domain, tree().node_level()).front()));
  return is_taken ? 0 : std::min(pods, exclusive_->size);
}

}  // namespace muster::engine
