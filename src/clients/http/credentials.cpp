#include "clients/http/credentials.h"

#include <algorithm>

#include <absl/strings/ascii.h>

#include "formats/documents.h"

namespace muster::http {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using formats::InputError;

constexpr Duration kRereadInterval = 1min;

// The shortest lifetime keeps a source that fails, or returns expired credentials, from running in
// a hot loop.
constexpr Duration kShortestLifetime = 1s;
constexpr Duration kLongestLifetime = 24h * 365;

ClientIdentity read_identity(const StoredIdentity& stored) {
  ClientIdentity identity = stored.given;
  if (!stored.certificate_file.empty()) {
    identity.certificate = formats::read_file(stored.certificate_file);
  }
  if (!stored.key_file.empty()) identity.key = formats::read_file(stored.key_file);
  if (!stored.token_file.empty()) identity.token = formats::read_file(stored.token_file);
  identity.lifetime = kRereadInterval;
  identity = checked(std::move(identity));
  if (!stored.token_file.empty() && identity.token.empty()) {
    throw InputError(stored.token_file.string() + ": the token file is empty");
  }
  return identity;
}

}  // namespace

Credentials::State Credentials::current() {
  const std::scoped_lock lock(mutex_);
  if (Clock::now() >= next_fetch_) {
    state_ = {};
    next_fetch_ = Clock::time_point::max();
    fetcher_ = std::jthread([this](const std::stop_token& stop) { fetch(stop); });
  }
  return state_;
}

void Credentials::refused(const std::shared_ptr<const ClientIdentity>& identity) {
  const std::scoped_lock lock(mutex_);
  if (identity && identity == state_.identity) next_fetch_ = {};
}

void Credentials::fetch(const std::stop_token& stop) {
  State fetched;
  Duration lifetime = kShortestLifetime;
  try {
    fetched.identity = std::make_shared<const ClientIdentity>(source_(stop));
    lifetime = std::clamp(fetched.identity->lifetime.value_or(kLongestLifetime), kShortestLifetime,
                          kLongestLifetime);
  } catch (const std::exception& error) {
    fetched.error = std::string("no credentials: ") + error.what();
  }
  const std::scoped_lock lock(mutex_);
  state_ = std::move(fetched);
  next_fetch_ = Clock::now() + lifetime;
}

std::shared_ptr<Credentials> stored_credentials(const StoredIdentity& stored) {
  return std::make_shared<Credentials>([stored, last = read_identity(stored)](const auto&) mutable {
    try {
      last = read_identity(stored);
    } catch (const InputError&) {
      // The read may have failed because the file is being replaced, and the last identity may
      // still work.
      return last;
    }
    return last;
  });
}

ClientIdentity checked(ClientIdentity identity) {
  absl::StripAsciiWhitespace(&identity.token);
  if (std::ranges::any_of(identity.token, absl::ascii_iscntrl)) {
    throw InputError("the token holds a line break or another control character");
  }
  if (identity.certificate.empty() != identity.key.empty()) {
    throw InputError("a client certificate and its key must be given together");
  }
  return identity;
}

}  // namespace muster::http
