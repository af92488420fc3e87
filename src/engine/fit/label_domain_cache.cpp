#include "engine/fit/label_domain_cache.h"

#include <utility>

namespace muster::engine {
namespace {

constexpr size_t kMaxKeys = 64;
constexpr size_t kMaxScopes = 256;

}  // namespace

std::shared_ptr<const LabelDomains> LabelDomainCache::get(const Ledger& ledger,
                                                          const std::string& key) {
  const uint64_t revision = ledger.revision();
  if (std::exchange(revision_, revision) != revision || by_key_.size() > kMaxKeys) by_key_.clear();
  std::shared_ptr<const LabelDomains>& domains = by_key_[key];
  if (!domains) domains = std::make_shared<LabelDomains>(ledger, key);
  return domains;
}

std::shared_ptr<const SpreadDomains> LabelDomainCache::get(const Ledger& ledger,
                                                           const SpreadScope& scope) {
  const uint64_t revision = ledger.revision() + ledger.removal_revision();
  if (std::exchange(scopes_revision_, revision) != revision || by_scope_.size() > kMaxScopes)
    by_scope_.clear();
  std::shared_ptr<const SpreadDomains>& domains = by_scope_[scope];
  if (!domains) domains = std::make_shared<SpreadDomains>(ledger, scope, *get(ledger, scope.key));
  return domains;
}

}  // namespace muster::engine
