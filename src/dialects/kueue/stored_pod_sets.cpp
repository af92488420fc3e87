#include "dialects/kueue/stored_pod_sets.h"

#include <algorithm>
#include <set>

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include "dialects/names.h"

namespace muster::dialects {
namespace {

std::string as_dns_label(const std::string& name, size_t length) {
  std::string label = absl::AsciiStrToLower(name.substr(0, length));
  std::ranges::replace_if(label, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  label.erase(0, label.find_first_not_of('-'));
  label.erase(label.find_last_not_of('-') + 1);
  return label.empty() ? "set" : label;
}

std::string take_name(const std::string& wanted, std::set<std::string>& taken) {
  std::string name = as_dns_label(wanted, kMaxDnsLabelLength);
  for (int number = 2; !taken.insert(name).second; ++number)
    name = fmt::format("{}-{}", as_dns_label(wanted, kMaxDnsLabelLength - 8), number);
  return name;
}

template <typename Map>
void rename_key(Map& map, const std::string& before, const std::string& after) {
  auto entry = map.extract(before);
  if (!entry) return;
  entry.key() = after;
  map.insert(std::move(entry));
}

}  // namespace

StoredNames choose_stored_names(const std::vector<PodSetSpec>& sets, size_t most_sets) {
  const auto is_valid = [](const PodSetSpec& set) {
    return set.name == as_dns_label(set.name, kMaxDnsLabelLength);
  };
  // A stored name must not be the real name of another pod set.
  std::set<std::string> taken;
  for (const PodSetSpec& set : sets) {
    if (is_valid(set)) taken.insert(set.name);
  }
  StoredNames names;
  const size_t apart = sets.size() > most_sets ? most_sets - 1 : sets.size();
  for (size_t index = 0; index < apart; ++index) {
    if (!is_valid(sets[index])) names[sets[index].name] = take_name(sets[index].name, taken);
  }
  const std::string others = take_name("others", taken);
  for (size_t index = apart; index < sets.size(); ++index) names[sets[index].name] = others;
  return names;
}

const std::string& stored_name(const StoredNames& names, const std::string& pod_set) {
  const auto entry = names.find(pod_set);
  return entry == names.end() ? pod_set : entry->second;
}

bool is_merged(const StoredNames& names, const std::string& pod_set) {
  const auto own = names.find(pod_set);
  return own != names.end() && std::ranges::any_of(names, [&](const auto& other) {
           return other.second == own->second && other.first != pod_set;
         });
}

void rename_pod_set(KueueWorkload& workload, const std::string& stored, const std::string& name) {
  WorkloadStatus& status = workload.status;
  status.stored_names[name] = stored;
  for (PodSetSpec& set : workload.pod_sets) {
    if (set.name == stored) set.name = name;
  }
  rename_key(status.reclaimable, stored, name);
  for (AdmissionCheckState& check : status.checks) rename_key(check.edits, stored, name);
  if (!status.admission) return;
  for (PodSetAssignment& pod_set_assignment : status.admission->pod_sets) {
    if (pod_set_assignment.pod_set == stored) pod_set_assignment.pod_set = name;
  }
}

}  // namespace muster::dialects
