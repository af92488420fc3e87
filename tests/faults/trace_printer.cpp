#include "faults/trace_printer.h"

#include <boost/core/demangle.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "model/overloaded.h"

namespace muster::faults {
namespace {

template <typename Type>
std::string headline(const dialects::ObjectMeta& object) {
  static const std::string type = boost::core::demangle(typeid(Type).name());
  return fmt::format("{} {} {}@{}{}", type.substr(type.rfind(':') + 1), object.name, object.uid,
                     object.resource_version, object.deleting ? " deleting" : "");
}

std::string words_for(const dialects::WorkloadStatus& status) {
  std::string words;
  for (const dialects::Condition& condition : status.conditions) {
    if (condition.is_true) words += condition.type + '=' + condition.reason + ' ';
    if (condition.is_true && condition.type == "Evicted") words += '(' + condition.message + ") ";
  }
  const dialects::Condition* quota = status.conditions.find("QuotaReserved");
  return quota && !quota->is_true ? words + quota->message : words;
}

std::string words_for(dialects::Phase phase) {
  return std::array{"", "", "succeeded", "failed"}.at(static_cast<size_t>(phase));
}

std::string words_for(const std::optional<dialects::ClaimAllocation>& allocation) {
  std::string words;
  for (const DeviceAllocation& device_allocation :
       allocation.value_or(dialects::ClaimAllocation{}).devices)
    words += device_allocation.device + ' ';
  return words;
}

std::string words_for(const DeviceAllocations& cards) {
  std::string words;
  for (const DeviceAllocation& device_allocation : *cards)
    words += fmt::format(" {}={}", device_allocation.device,
                         device_allocation.amounts.at(std::string(kMemory)));
  return words;
}

std::string words_for(const std::vector<dialects::ClaimConsumer>& consumers) {
  std::string words;
  for (const dialects::ClaimConsumer& one : consumers) words += "for " + one.name + ' ';
  return words;
}

}  // namespace

std::string describe(const controllers::Write& write) {
  using namespace controllers;
  const auto details = Overloaded{
      [](const dialects::Bind& bind) { return bind.node + words_for(bind.cards); },
      [](const dialects::BindVolume& give) { return give.claim.name; },
      [](const dialects::SetSelectedNode& select) { return select.node; },
      [](const dialects::ResizeNodeGroup& resize) {
        return fmt::format("from {} to {}", resize.change.from, resize.change.to);
      },
      [](const dialects::SetWaiting& waiting) { return waiting.condition.message; },
      [](const dialects::Evict& evict) { return evict.message; },
      [](const dialects::SetSuspended& change) { return fmt::to_string(change.suspended); },
      [](const dialects::EditJob& edit) { return std::string(edit.resumes ? "resumes" : ""); },
      [](const dialects::SetWorkloadStatus& change) { return words_for(change.status); },
      [](const dialects::volcano::SetJobStatus& change) { return change.status.message; },
      [](const dialects::EditResourceClaim& edit) {
        return fmt::format("{} {}", static_cast<int>(edit.verb), words_for(edit.allocation));
      },

      [](const dialects::CreateEvent& event) { return event.reason + ' ' + event.note; },
      [](const auto& /*other*/) { return std::string(); },
  };
  return std::visit(
      [&]<typename Type>(const Type& action) {
        return headline<Type>(action.object) + ' ' + details(action);
      },
      write.action);
}

std::string describe(const controllers::Outcome& outcome) {
  return std::array{"done", "outdated", "throttled", "refused", "unknown"}.at(
      static_cast<size_t>(outcome.kind));
}

std::string describe(const dialects::Object& object) {
  using namespace dialects;
  const auto details = Overloaded{
      [](const Pod& pod) { return pod.spec.node + ' ' + words_for(pod.phase); },
      [](const KueueWorkload& workload) { return words_for(workload.status); },
      [](const ResourceClaim& claim) {
        return words_for(claim.allocation) + words_for(claim.reserved_for);
      },
      [](const PersistentVolumeClaim& claim) { return claim.volume; },
      [](const PersistentVolume& volume) { return volume.claim; },
      [](const NodeObject& node) { return fmt::format("{} taints", node.node.taints.size()); },
      [](const std::derived_from<OwnerObject> auto& work) {
        return (work.suspended ? "suspended " : "") + words_for(work.phase);
      },
  };
  return std::visit(
      [&]<typename Type>(const Type& typed) {
        if constexpr (std::invocable<decltype(details), Type>)
          return headline<Type>(typed.metadata) + ' ' + details(typed);
        return headline<Type>(typed.metadata);
      },
      object);
}

}  // namespace muster::faults
