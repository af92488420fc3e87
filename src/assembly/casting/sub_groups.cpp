#include "assembly/casting/sub_groups.h"

#include <algorithm>

#include <fmt/format.h>

namespace muster::assembly {
namespace {

using dialects::volcano::GroupTerms;
using dialects::volcano::SubGroupPolicy;

std::string task_of(const PodRecord& record) {
  const std::string* role = record.pod.spec.labels.find(dialects::kTaskLabel);
  return role ? *role : "";
}

bool counts(const PodRecord* record) {
  return record->pod.live() ||
         (record->pod.phase == dialects::Phase::Succeeded && !record->retired);
}

bool is_complete(const SubGroup& one) {
  return std::ranges::count_if(one.pods, counts) >= one.policy->size;
}

std::optional<Blocker> find_missing_role(const GroupTerms& terms, const Records& pods) {
  std::map<std::string, int> present;
  for (const PodRecord* record : pods)
    present[task_of(*record)] += static_cast<int>(counts(record));
  for (const auto& [role, least] : terms.role_minimums) {
    if (present[role] >= least) continue;
    return Blocker{
        Blocker::Kind::Incomplete,
        fmt::format("waits for the pods of {}: {} of {} exist", role, present[role], least)};
  }
  return std::nullopt;
}

// Those that are in the gang already come first, and then those that have their pods.
std::vector<SubGroup> list_sub_groups(const GroupTerms& terms, const Records& pods, bool has_begun,
                                      Records& rest) {
  std::map<std::pair<size_t, std::string>, SubGroup> by_name;
  for (PodRecord* record : pods) {
    SubGroup own = sub_group_of(terms, record->pod);
    (own.policy ? by_name.try_emplace({own.name.size(), own.name}, own).first->second.pods : rest)
        .push_back(record);
  }
  std::vector<SubGroup> all;
  all.reserve(by_name.size());
  for (auto& [name, one] : by_name) all.push_back(std::move(one));
  std::ranges::stable_sort(all, {}, [&](const SubGroup& one) {
    const Assembly& holder = *one.pods[0]->assembly;
    return std::tuple(has_begun && holder.annex && !holder.is_lone_annex(),
                      std::ranges::none_of(one.pods, &PodRecord::running), !is_complete(one));
  });
  return all;
}

}  // namespace

SubGroup sub_group_of(const GroupTerms& terms, const dialects::Pod& pod) {
  for (const SubGroupPolicy& policy : terms.sub_groups) {
    const auto has = [&](const std::string& key) { return pod.spec.labels.find(key) != nullptr; };
    if (!matches(policy.pods, pod.spec.labels) || !std::ranges::all_of(policy.keys, has)) continue;
    SubGroup own{policy.name, &policy};
    for (const std::string& key : policy.keys) own.name += '-' + *pod.spec.labels.find(key);
    return own;
  }
  return {};
}

Division divide(const dialects::PodGroup& group, const Records& pods, bool has_begun) {
  const GroupTerms& terms = *group.terms;
  Division division{.minimum = group.minimum, .blocker = find_missing_role(terms, pods)};
  std::map<const SubGroupPolicy*, int> taken;
  const auto choose = [&](SubGroup& one) {
    ++taken[one.policy];
    division.minimum = std::max(0, division.minimum - one.policy->size);
    division.chosen.push_back(std::move(one));
  };
  std::vector<SubGroup> spare;
  for (SubGroup& one : list_sub_groups(terms, pods, has_begun, division.rest))
    taken[one.policy] < one.policy->minimum ? choose(one) : spare.push_back(std::move(one));
  const auto loose = std::ranges::count_if(division.rest, counts);
  for (SubGroup& one : spare)
    division.minimum > loose ? choose(one) : division.others.push_back(std::move(one));
  for (const SubGroupPolicy& policy : terms.sub_groups) {
    if (taken[&policy] >= policy.minimum) continue;
    division.blocker = {Blocker::Kind::Incomplete,
                        fmt::format("waits for the sub-groups of {}: {} of {} have pods",
                                    policy.name, taken[&policy], policy.minimum)};
  }
  return division;
}

void put_roles_first(const std::map<std::string, int>& minimums, Records& live) {
  std::map<std::string, int> lacking = minimums;
  Records first;
  Records later;
  for (PodRecord* record : live)
    (lacking[task_of(*record)]-- > 0 ? first : later).push_back(record);
  live = std::move(first);
  live.insert(live.end(), later.begin(), later.end());
}

}  // namespace muster::assembly
