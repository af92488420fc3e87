#include "service/worker_connection.h"

#include <condition_variable>
#include <random>

#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include "clients/http/kubeconfig.h"

namespace muster::service {
namespace {

constexpr Duration kSecretInterval = std::chrono::seconds(3);

// On a worker, a kind that cannot be listed must count as unknown rather than empty. The 404 may
// come from a proxy while the copies of that kind are still running.
dialects::Kind required(dialects::Kind kind) {
  kind.is_optional = kind.is_add_on = kind.may_be_missing = false;
  return kind;
}

}  // namespace

WorkerConnection::Watch::Watch(dialects::Kind watched, const Callbacks& callbacks)
    : kind(required(std::move(watched))),
      informer(kind, {.on_event =
                          [this, &callbacks](WatchEvent events) {
                            if (auto* change = std::get_if<ObjectChanged>(&events)) {
                              callbacks.on_object(std::move(change->object), true);
                            } else if (auto* deletion = std::get_if<ObjectDeleted>(&events)) {
                              callbacks.on_object(std::move(deletion->object), false);
                            } else {
                              callbacks.on_watch_health(kind.dispatchable_type,
                                                        std::get<SyncState>(events).is_synced
                                                            ? std::nullopt
                                                            : std::optional(std::string()));
                            }
                          },
                      .interrupted =
                          [this, &callbacks](const std::string& cause) {
                            callbacks.on_watch_health(kind.dispatchable_type, cause);
                          }}) {}

WorkerConnection::WorkerConnection(Options options, const dialects::Catalog& catalog,
                                   Callbacks callbacks)
    : options_(std::move(options)), callbacks_(std::move(callbacks)) {
  for (const dialects::Kind& kind : catalog.kinds()) {
    if (!kind.dispatchable_type.empty()) watches_.emplace_back(kind, callbacks_);
  }
  thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
}

// `on_done` runs when the last reference to the response is dropped, so that it also runs when the
// transport is destroyed with the request still pending.
void WorkerConnection::send(kube::Request request, kube::Transport::OnDone on_done) {
  const std::shared_ptr<kube::Response> answer(
      new kube::Response{.error = "there is no connection"},
      [on_done = std::move(on_done)](kube::Response* response) {
        on_done(std::move(*std::unique_ptr<kube::Response>(response)));
      });
  const std::scoped_lock lock(mutex_);
  if (!transport_) return;
  transport_->post([transport = transport_.get(), request = std::move(request), answer] {
    transport->send(request, [answer](kube::Response response) { *answer = std::move(response); });
  });
}

void WorkerConnection::run(const std::stop_token& stop) {
  http::Client manager(options_.manager, 0);
  std::condition_variable_any stopped;
  while (!stop.stop_requested()) {
    sync_secret(manager);
    if (transport_) {
      std::stop_source pause;
      const std::stop_callback forward(stop, [&] { pause.request_stop(); });
      transport_->after(kSecretInterval, [pause]() mutable { pause.request_stop(); });
      transport_->run(pause.get_token());
    } else {
      std::unique_lock lock(mutex_);
      stopped.wait_for(lock, stop, kSecretInterval, [] { return false; });
    }
  }
}

// An error from the manager's API server leaves an existing connection to the worker as it is.
void WorkerConnection::sync_secret(http::Client& manager) try {
  const kube::Response response =
      manager.call({.path = options_.secret_path, .timeout = kSecretInterval});
  if (!response.ok()) {
    if (transport_ && response.status != 404) return;
    kubeconfig_.reset();
    return disconnect("its Secret cannot be read: " + kube::describe(response));
  }
  formats::JsonParser parser;
  const std::string encoded = parser.parse(response.body)["data"]["kubeconfig"].text();
  if (std::exchange(kubeconfig_, encoded) == encoded) return;
  std::string text;
  if (!absl::Base64Unescape(encoded, &text) || text.empty())
    return disconnect("its Secret has no key kubeconfig");
  connect(http::read_untrusted_kubeconfig(text));
} catch (const std::runtime_error& error) {
  disconnect(error.what());
}

void WorkerConnection::connect(http::ApiServer server) {
  disconnect("");
  auto transport = std::make_unique<http::CurlTransport>(std::move(server));
  const std::string query =
      "?labelSelector=" +
      kube::escape(fmt::format("{}={}", dialects::kOriginLabel, options_.origin));
  for (Watch& watch : watches_) {
    std::vector<std::string> paths = watch.kind.paths();
    for (std::string& path : paths) path += query;
    watch.informer.resumed();
    watch.reflector.emplace(*transport, std::move(paths), watch.informer, std::random_device()());
  }
  const std::scoped_lock lock(mutex_);
  transport_ = std::move(transport);
}

// The informers are kept, so that the next list shows which objects were deleted meanwhile.
void WorkerConnection::disconnect(const std::string& cause) {
  for (Watch& watch : watches_) {
    watch.reflector.reset();
    watch.informer.await_list();
    callbacks_.on_watch_health(watch.kind.dispatchable_type, cause);
  }
  const std::scoped_lock lock(mutex_);
  transport_.reset();
}

}  // namespace muster::service
