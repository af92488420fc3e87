#pragma once

#include <chrono>
#include <filesystem>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>

#include "model/time.h"

namespace muster::http {

// What authenticates the client. All of it is secret, and none of it may reach a log or a message.
struct ClientIdentity {
  std::string token = {};
  std::string certificate = {};  // PEM
  std::string key = {};          // PEM
  std::optional<Duration> lifetime = {};
};

// Holds a client identity, and fetches it again when it expires or is refused. It is safe to use
// from any thread.
//
// Fetching runs on a thread of its own, because a plugin may take seconds and a transport that
// waited for it would miss its timers.
class Credentials {
 public:
  // A source throws when it fails, and should give up when the token asks it to stop.
  using Source = std::function<ClientIdentity(const std::stop_token&)>;

  // Holds an identity or an error, or neither while a fetch is under way.
  struct State {
    std::shared_ptr<const ClientIdentity> identity = {};
    std::string error = {};

    bool fetching() const { return !identity && error.empty(); }
  };

  explicit Credentials(Source source) : source_(std::move(source)) {}

  // Never blocks. It starts a fetch when one is due.
  State current();

  // Reports that the server answered 401. Many reports about one identity cause only one fetch.
  void refused(const std::shared_ptr<const ClientIdentity>& identity);

 private:
  void fetch(const std::stop_token& stop);

  Source source_;
  std::mutex mutex_;
  State state_;
  std::chrono::steady_clock::time_point next_fetch_;
  std::jthread fetcher_;  // last, so that it ends before the members that it uses
};

// An identity whose parts may be kept in files, which the kubelet or an operator replaces.
struct StoredIdentity {
  ClientIdentity given = {};
  std::filesystem::path token_file = {};
  std::filesystem::path certificate_file = {};
  std::filesystem::path key_file = {};
};

// Reads the files now, and then every minute. Throws InputError if the first read fails.
std::shared_ptr<Credentials> stored_credentials(const StoredIdentity& stored);

// Returns the identity with its token trimmed. Throws InputError if it cannot be sent.
ClientIdentity checked(ClientIdentity identity);

}  // namespace muster::http
