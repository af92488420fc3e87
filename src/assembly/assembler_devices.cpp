// The assembler's part in devices and volumes: what they add to nodes and to pods.

#include <algorithm>

#include "assembly/assembler.h"
#include "model/overloaded.h"

namespace muster::assembly {
namespace {

using namespace dialects;

// How long a controller may take to free the claim of a pod that is gone.
constexpr Duration kTimeToFree = std::chrono::seconds(30);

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
    std::optional<Blocker> own = wishes_.constrain(pod, shape, profile.labels, *ties);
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
  claims_.count_users(record.pod,
                      record.id == PodId::None ? -std::exchange(record.moulded_pods, 0) : -1);
  touch_claims(record);
  untie(record);
}

// Whether a claim needs an occupant of its own goes by its users.
void Assembler::touch_claims(const PodRecord& record) {
  if (!record.ties || record.id == PodId::None) return;
  for (const Claims::Topic& topic : record.ties->topics) {
    const ResourceClaim* claim = claims_.find(topic);
    if (!claim) continue;
    const bool is_remote = claim->allocation
                               ? claims_.node_of(*claim->allocation) == Inventory::kNetwork
                               : !record.ties->remote.empty();
    if (!is_remote) claims_to_seat_.insert(topic);
  }
}

// Deriving may ask for new traits, and furnishing may tell the size of a card.
void Assembler::settle_devices() {
  for (bool is_settled = false; !is_settled;) {
    Inventory::News news = inventory_.take_news();
    Storage::News stored = storage_.take_news();
    news.nodes.merge(stored.nodes);
    news.all_nodes |= stored.all_nodes;
    refurnish(news);
    if (news.users) claims_.touch(Claims::kAnyDevice);
    const std::set<Claims::Topic> topics = claims_.take_touched();
    std::set<PodId>& users = stored.users;
    for (const Claims::Topic& topic : topics)
      users.insert(claims_.followers(topic).begin(), claims_.followers(topic).end());
    if (std::exchange(rederives_all_, false) || news.all_pods) add_extended_users(users);
    for (const PodId id : users) derive_again(id);
    claims_to_seat_.insert(topics.begin(), topics.end());
    for (const std::string& key : std::exchange(claims_to_seat_, {})) seat_claim(key);
    is_settled = topics.empty() && users.empty() && news.nodes.empty() && !news.all_nodes;
  }
}

// What follows from that for pods is left to the next flush.
void Assembler::furnish_for_moulds() { refurnish(inventory_.take_news()); }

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

// A claim's devices are taken by its bound pods, so that evicting all of those is seen to free
// them. While it has none, the claim is an occupant of its own.
void Assembler::seat_claim(const std::string& key) {
  const ResourceClaim* claim = claims_.find(key);
  const Allocation* allocation = claim && claim->allocation ? &*claim->allocation : nullptr;
  const std::string node = allocation ? claims_.node_of(*allocation) : Inventory::kNetwork;
  if (allocation) changes_.claims.push_back(key);
  const auto runs_there = [&](PodId id) {
    const PodRecord* user = pod(id);
    return user && !user->pod.ended() && user->pod.spec.node == node;
  };
  ClaimSeat& seat = claim_seats_[key];
  const bool is_on_node = node != Inventory::kNetwork;
  if (is_on_node && std::ranges::none_of(claims_.followers(key), runs_there)) {
    if (seat.occupant == PodId::None) seat.occupant = PodId{++last_id_};
    Occupant occupant = bare_occupant(node, claims_.grants_of({.key = key, .object = claim}));
    if (seat.has_had_pods) occupant.state = Occupant::State::Terminating;
    occupant.grace_period = kTimeToFree;
    occupant.is_expected =
        std::ranges::any_of(claims_.followers(key), [&](PodId id) { return engine_.placed(id); });
    return engine_.set_occupant(seat.occupant, occupant);
  }
  if (seat.occupant != PodId::None)
    is_on_node ? engine_.drop_duplicate(seat.occupant) : engine_.remove_occupant(seat.occupant);
  seat = {.has_had_pods = true};
  if (!is_on_node) claim_seats_.erase(key);
}

Grants Assembler::grants_of(const PodRecord& record) const {
  if (!record.ties) return record.pod.grants;
  std::vector<Grant> grants = *record.pod.grants;
  for (const DeviceClaim& claim : claims_.of(record.pod)) {
    if (claim.allocation()) std::ranges::copy(claims_.grants_of(claim), std::back_inserter(grants));
  }
  return Grants::unless_blank(std::move(grants));
}

double Assembler::accelerators_of(const PodRecord& record) const {
  auto thousandths = static_cast<double>(record.shape().thousandths());
  for (const SharedClaim& claim : record.shape().shared_claims) {
    if (claim.thousandths == 0) continue;
    const auto users = std::ranges::count_if(claims_.followers(claim.name),
                                             [&](PodId id) { return engine_.placed(id); });
    if (users > 1)
      thousandths -=
          static_cast<double>(claim.thousandths * (users - 1)) / static_cast<double>(users);
  }
  return thousandths / kWholeCard;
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
