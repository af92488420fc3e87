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

// The connection to one worker cluster, on a thread of its own, so that one that hangs holds up no
// other. It watches the copies there, and follows the Secret that holds its kubeconfig.
class WorkerConnection {
 public:
  struct Options {
    http::ApiServer manager;
    std::string secret_path;
    std::string origin;
  };

  // Both run on that thread.
  struct Callbacks {
    std::function<void(dialects::Object object, bool exists)> on_object;
    // As `WorkerCache::set_sight` takes it.
    std::function<void(const std::string& type, std::optional<std::string> failure)>
        on_watch_health;
  };

  WorkerConnection(Options options, const dialects::Catalog& catalog, Callbacks callbacks);

  // `on_done` runs exactly once, on any thread, even if the link ends first.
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
  std::optional<std::string> kubeconfig_;  // as the Secret has it
  std::mutex mutex_;                       // for replacing the transport
  std::unique_ptr<http::CurlTransport> transport_;
  std::list<Watch> watches_;
  std::jthread thread_;
};

}  // namespace muster::service
