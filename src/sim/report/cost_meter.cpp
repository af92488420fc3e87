#include "sim/report/cost_meter.h"

namespace muster::sim {

void CostMeter::changed(const dialects::Object& object) {
  mark_devices_changed(object);
  const auto* node = std::get_if<dialects::NodeObject>(&object);
  if (!node) return;
  const auto known = rates_.find(node->metadata.name);
  start(node->metadata.name, 0, known == rates_.end() ? 0 : known->second.price);
}

void CostMeter::deleted(const dialects::Object& object) {
  mark_devices_changed(object);
  if (const auto* node = std::get_if<dialects::NodeObject>(&object)) stop(node->metadata.name);
}

void CostMeter::mark_devices_changed(const dialects::Object& object) {
  if (const auto* slice = std::get_if<dialects::ResourceSlice>(&object)) {
    for (const dialects::ResourceSlice::Entry& entry : slice->entries)
      uncounted_.insert(entry.node);
  } else if (std::holds_alternative<dialects::DeviceClass>(object)) {
    for (const auto& [node, rate] : rates_) uncounted_.insert(node);
  }
}

void CostMeter::count_accelerators(const engine::Ledger& ledger) {
  for (const std::string& name : std::exchange(uncounted_, {})) {
    const auto rate = rates_.find(name);
    const engine::NodeId node = ledger.find_node(name);
    if (rate == rates_.end() || node == engine::kNone || !ledger.exists(node)) continue;
    costs_at(cluster_.now());
    sum_.gpus -= std::exchange(rate->second.gpus, ledger.node(node).accelerators());
    sum_.gpus += rate->second.gpus;
  }
}

void CostMeter::start(const std::string& node, Amount gpus, double price) {
  stop(node);
  rates_[node] = {gpus, price};
  uncounted_.insert(node);
  sum_ = {sum_.gpus + gpus, sum_.price + price};
}

void CostMeter::stop(const std::string& node) {
  costs_at(cluster_.now());
  if (const auto former = rates_.extract(node))
    sum_ = {sum_.gpus - former.mapped().gpus, sum_.price - former.mapped().price};
}

const Report::Costs& CostMeter::costs_at(Time time) {
  const double hours = in_hours(time - std::exchange(read_at_, time));
  costs_.node_hours += hours * static_cast<double>(rates_.size());
  costs_.gpu_hours += hours * static_cast<double>(sum_.gpus);
  costs_.cost += hours * sum_.price;
  return costs_;
}

}  // namespace muster::sim
