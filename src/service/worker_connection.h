#pragma once

#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "clients/http/client.h"
#include "service/informer.h"

namespace muster::service {

// The connection to one MultiKueue worker cluster. It watches the copies of jobs there, and
// reconnects when the Secret with its kubeconfig changes. Each connection has its own thread, so
// that a worker that hangs delays no other.
class WorkerConnection {
 public:
  struct Options {
    http::ApiServer manager;
    std::string secret_path;
    std::string origin;
  };

  // Both callbacks run on the connection's thread.
  struct Callbacks {
    std::function<void(dialects::Object object, bool exists)> on_object;
    // Says why the watch of a type has failed, or with no failure that it has synced.
    std::function<void(const std::string& type, std::optional<std::string> failure)>
        on_watch_health;
  };

  WorkerConnection(Options options, const dialects::Catalog& catalog, Callbacks callbacks);

  // `on_done` runs exactly once, on any thread, even if the connection ends first.
  void send(kube::Request request, kube::Transport::OnDone on_done);

 private:
  struct Watch {
    Watch(dialects::Kind watched, const Callbacks& callbacks);

    dialects::Kind kind;
    Informer informer;
    std::optional<kube::Reflector> reflector;
  };

  void run(const std::stop_token& stop);
  void sync_secret(http::Client& manager);
  void connect(http::ApiServer server);
  void disconnect(const std::string& cause);

  Options options_;
  Callbacks callbacks_;
  std::optional<std::string> kubeconfig_;  // as last read from the Secret
  std::mutex mutex_;                       // guards replacing the transport
  std::unique_ptr<http::CurlTransport> transport_;
  std::list<Watch> watches_;
  std::jthread thread_;
};

}  // namespace muster::service
