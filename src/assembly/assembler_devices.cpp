// The assembler's part in devices and volumes: what they add to nodes and to pods.

#include <algorithm>

#include "assembly/assembler.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using namespace dialects;

// How long a controller may take to free the claim of a pod that is gone.
constexpr Duration kTimeToFree = std::chrono::seconds(30);

// The first that is on the node; null if there is none, or the bound ones are of several workloads.
const PodRecord* sole_holder(std::vector<const PodRecord*> users, const std::string& node) {
  std::erase_if(users, [](const PodRecord* user) { return !user->pod.bound(); });
  if (users.empty() || users[0]->pod.spec.node != node) return nullptr;
  const auto is_kin = [&](const PodRecord* user) {
    return user == users[0] || (user->assembly && user->assembly == users[0]->assembly);
  };
  return std::ranges::all_of(users, is_kin) ? users[0] : nullptr;
}

}  // namespace

bool Assembler::set_for_devices(const Object& object, bool exists) {
  bool is_taken = true;
  std::visit(Overloaded{
                 [&](const DeviceClass& known) { inventory_.set(known, exists); },
                 [&](const dialects::DeviceTaintRule& rule) { inventory_.set(rule, exists); },
                 [&](const MigConfig& config) { inventory_.set(config, exists); },
                 [&](const ResourceSlice& slice) { inventory_.set(slice, exists); },
                 [&](const ResourceClaim& claim) { claims_.set(claim, exists); },
                 [&](const ClaimTemplate& known) { claims_.set(known, exists); },
                 [&](const Claim& claim) { storage_.set(claim, exists); },
                 [&](const Volume& volume) { storage_.set(volume, exists); },
                 [&](const StorageRule& rule) { storage_.set(rule, exists); },
                 [&](const auto& other) {
                   if constexpr (std::is_same_v<decltype(other), const PodGroup&>)
                     claims_.set(other, exists);
                   is_taken = false;
                 },
             },
             object);
  return is_taken;
}

std::optional<Blocker> Assembler::constrain(PodRecord& record, PodProfile& profile) {
  const Pod& pod = record.pod;
  const bool has_devices = wishes_.concern(pod.spec);
  if (!has_devices) untie(record);
  const bool has_advice = is_advised(record);
  if (!has_devices && !has_advice && pod.spec.common->claims.empty()) return std::nullopt;
  PodShape shape = *pod.spec.shape;
  if (has_advice) advise(record, shape);
  std::optional<Blocker> blocker = storage_.constrain(pod, shape, profile.labels);
  if (has_devices) {
    auto ties = std::make_shared<DeviceTies>();
    const auto leads = [&](const DeviceClaim& claim) { return stands_for(record, claim); };
    std::optional<Blocker> own = wishes_.constrain(pod, leads, shape, profile.labels, *ties);
    if (!blocker) blocker = std::move(own);
    claims_.follow(ties->topics, record.user());
    untie(record);
    record.ties = std::move(ties);
  }
  profile.shape = thrift_.shapes().intern(shape);
  return blocker;
}

void Assembler::untie(PodRecord& record) {
  if (const auto ties = std::exchange(record.ties, nullptr))
    claims_.unfollow(ties->topics, record.user());
}

void Assembler::forget_user(PodRecord& record) {
  storage_.remove_user(record.user(), record.pod);
  touch_claims(record);
  untie(record);
}

// Who holds a claim's devices, and who stands for them, goes by its users.
void Assembler::touch_claims(const PodRecord& record) {
  if (!record.ties || record.id == PodId::None) return;
  for (const Claims::Topic& topic : record.ties->topics) {
    const ResourceClaim* claim = claims_.find(topic);
    if (!claim) continue;
    const bool is_remote = claim->allocation
                               ? claims_.node_of(*claim->allocation) == Inventory::kNetwork
                               : !record.ties->remote.empty();
    if (!is_remote) claims_.touch(topic);
  }
}

bool Assembler::stands_for(const PodRecord& record, const DeviceClaim& claim) const {
  if (record.id == PodId::None) return record.moulded_pods == 1;
  for (const PodId id : claims_.followers(claim.key)) {
    const PodRecord* other = pod(id);
    if (other && other->pod.live() && other->home == record.home) return id >= record.id;
  }
  return true;
}

// Deriving may ask for new traits, and furnishing may tell the size of a card.
void Assembler::settle_devices() {
  for (bool is_settled = false; !is_settled;) {
    Inventory::News news = inventory_.take_news();
    Storage::News stored = storage_.take_news();
    news.nodes.merge(stored.nodes);
    refurnish(news.nodes, news.all_nodes || stored.all_nodes);
    if (news.users) claims_.touch(Claims::kAnyDevice);
    const std::set<Claims::Topic> topics = claims_.take_touched();
    std::set<PodId>& users = stored.users;
    for (const Claims::Topic& topic : topics)
      users.insert(claims_.followers(topic).begin(), claims_.followers(topic).end());
    if (std::exchange(rederives_all_, false) || news.all_pods) add_extended_users(users);
    for (const PodId id : users) derive_again(id);
    for (const Claims::Topic& topic : topics) seat_claim(topic);
    is_settled = topics.empty() && users.empty() && news.nodes.empty() && !news.all_nodes;
  }
}

// What follows from that for pods is left to the next flush.
void Assembler::furnish_for_moulds() {
  const Inventory::News news = inventory_.take_news();
  refurnish(news.nodes, news.all_nodes);
}

void Assembler::add_extended_users(std::set<PodId>& users) const {
  for (const auto& [id, record] : pods_) {
    if (!record.pod.spec.common->extended.empty() || record.ties) users.insert(id);
  }
  for (const auto& [id, assembly] : assemblies_by_id_) {
    if (assembly->mould || assembly->casting) users.insert(static_cast<PodId>(id));
  }
}

void Assembler::derive_again(PodId user) {
  if (const auto owner = assemblies_by_id_.find(static_cast<WorkloadId>(user));
      owner != assemblies_by_id_.end())
    return mark_changed(*owner->second);
  PodRecord* record = pods_.find(user);
  if (!record) return;
  derive(*record);
  occupy(*record, false);
  if (record->assembly) changes_.pods.push_back(user);
}

std::vector<const PodRecord*> Assembler::users_of(const std::string& claim) const {
  std::vector<const PodRecord*> users;
  for (const PodId id : claims_.followers(claim)) {
    if (const PodRecord* user = pod(id); user && !user->pod.ended()) users.push_back(user);
  }
  return users;
}

// Devices ride on a pod whose workload alone uses them, so that evicting it is seen to free them.
// Otherwise the claim is an occupant of its own.
void Assembler::seat_claim(const std::string& key) {
  const ResourceClaim* claim = claims_.find(key);
  const Allocation* allocation = claim && claim->allocation ? &*claim->allocation : nullptr;
  const std::string node = allocation ? claims_.node_of(*allocation) : Inventory::kNetwork;
  if (allocation) changes_.claims.push_back(key);
  const auto former = claim_seats_.extract(key);
  const bool was_apart = former && former.mapped().is_apart;
  const std::vector<const PodRecord*> users =
      node == Inventory::kNetwork ? std::vector<const PodRecord*>() : users_of(key);
  if (const PodRecord* holder = sole_holder(users, node)) {
    claim_seats_[key] = {holder->id};
    occupy(*holder, false);
  } else if (node != Inventory::kNetwork) {
    const PodId id = was_apart ? former.mapped().holder : PodId{++last_id_};
    claim_seats_[key] = {id, true};
    Occupant occupant = bare_occupant(node, allocation->grants);
    if (former && users.empty()) occupant.state = Occupant::State::Terminating;
    occupant.grace_period = kTimeToFree;
    engine_.set_occupant(id, occupant);
  }
  if (!former || (claim_seats_.contains(key) && claim_seats_[key].holder == former.mapped().holder))
    return;
  if (was_apart) engine_.remove_occupant(former.mapped().holder);
  if (const PodRecord* record = pod(former.mapped().holder)) occupy(*record, false);
}

Grants Assembler::grants_of(const PodRecord& record) const {
  if (!record.ties) return record.pod.grants;
  std::vector<Grant> grants = record.pod.grants ? *record.pod.grants : std::vector<Grant>();
  for (const Claims::Topic& topic : record.ties->topics) {
    const auto seat = claim_seats_.find(topic);
    const ResourceClaim* claim = claims_.find(topic);
    if (seat != claim_seats_.end() && seat->second.holder == record.id && claim &&
        claim->allocation)
      std::ranges::copy(claim->allocation->grants, std::back_inserter(grants));
  }
  return grants.empty() ? Grants() : Grants(std::move(grants));
}

std::vector<std::string> Assembler::devices_of(const PodRecord& record) const {
  if (!record.ties) return {};
  std::set<std::string> names;
  const Grants held = engine_.grants_of(record.id);
  const Grants cards = record.pod.grants || !held ? record.pod.grants : cards_among(*held);
  for (const Grant& grant : cards ? *cards : std::vector<Grant>()) names.insert(grant.device);
  const std::set<std::string>& pools = inventory_.pools_on(record.pod.spec.node);
  for (const DeviceClaim& claim : claims_.of(record.pod)) {
    for (const Grant& grant :
         claim.allocation() ? claim.allocation()->grants : std::vector<Grant>()) {
      const bool is_plain = pools.size() == 1 && pools.contains(pool_of(grant.device));
      names.insert(grant.device.substr(is_plain ? grant.device.rfind('/') + 1 : 0));
    }
  }
  return {names.begin(), names.end()};
}

}  // namespace muster::assembly
