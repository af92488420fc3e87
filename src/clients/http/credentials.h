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

// What proves who we are. All of it is secret, and none of it may reach a log or a message.
struct ClientIdentity {
  std::string token = {};
  std::string certificate = {};  // PEM
  std::string key = {};          // PEM
  std::optional<Duration> lifetime = {};
};

// An identity, fetched again when it expires or is refused. Safe on any thread.
//
// Fetching runs on a thread of its own, because a plugin may take seconds and a transport that
// waited for it would miss its timers.
class Credentials {
 public:
  // Throws what went wrong. It should give up when it is asked to stop.
  using Source = std::function<ClientIdentity(const std::stop_token&)>;

  // Holds one of the two, or neither while a fetch is under way.
  struct State {
    std::shared_ptr<const ClientIdentity> identity = {};
    std::string error = {};

    bool fetching() const { return !identity && error.empty(); }
  };

  explicit Credentials(Source source) : source_(std::move(source)) {}

  // Never blocks; starts a fetch when one is due.
  State current();

  // The server answered 401. Many requests may say so of one identity, and cause one fetch.
  void refused(const std::shared_ptr<const ClientIdentity>& identity);

 private:
  void fetch(const std::stop_token& stop);

  Source source_;
  std::mutex mutex_;
  State state_;
  std::chrono::steady_clock::time_point next_fetch_;
  std::jthread fetcher_;  // last, so that it ends before what it uses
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

// Trims the token. Throws InputError for an identity that cannot be sent.
ClientIdentity checked(ClientIdentity identity);

}  // namespace muster::http
