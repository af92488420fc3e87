#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include <openssl/types.h>

#include "service/http/listener.h"
#include "service/webhook/certificate_rotator.h"
#include "service/webhook/review.h"

namespace muster::service {

// Serves the webhook over TLS, and runs the CertificateRotator on a thread of its own.
class WebhookServer {
 public:
  using OnFailure = std::function<void(const std::string&)>;

  WebhookServer(const std::string& address, http::ApiServer api_server,
                webhook::CertificateRotator::Options options, const Settings& settings,
                const webhook::SchedulerHooks& hooks, OnFailure on_failure);

  // Whether the server has a certificate that the API server trusts.
  bool ready() const { return ready_; }

  // Makes another server with the same certificate. It must be destroyed before this one.
  std::unique_ptr<httplib::Server> make_tls_server(bool asks_for_certificate);

 private:
  std::unique_ptr<httplib::Server> make_server(const Settings& settings,
                                               const webhook::SchedulerHooks& hooks);
  bool present_certificate(SSL* connection);
  void rotate_certificate(const std::stop_token& stop, const OnFailure& on_failure);

  webhook::CertificateRotator certificate_rotator_;
  std::mutex mutex_;
  http::ClientIdentity identity_;
  std::atomic<bool> ready_ = false;
  Listener listener_;
  std::jthread thread_;
};

}  // namespace muster::service
