#include "service/http/webhook_server.h"

#include <condition_variable>

#include <httplib.h>
#include <openssl/pem.h>

#include "service/webhook/identity.h"

namespace muster::service {
namespace {

constexpr Duration kRotatorInterval = std::chrono::seconds(3);
// The limit is twice the largest object that the API server accepts, because the review of an
// update carries the old object too.
constexpr size_t kMaxReviewBytes = size_t{7} << 20;

template <typename T>
std::shared_ptr<T> read_pem(const std::string& pem, T* (*read)(BIO*, T**, pem_password_cb*, void*),
                            void (*release)(T*)) {
  const std::shared_ptr<BIO> memory(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())),
                                    BIO_free);
  return {read(memory.get(), nullptr, nullptr, nullptr), release};
}

}  // namespace

WebhookServer::WebhookServer(const std::string& address, http::ApiServer api_server,
                             webhook::CertificateRotator::Options options, const Settings& settings,
                             const webhook::SchedulerHooks& hooks, OnFailure on_failure)
    : certificate_rotator_(std::move(api_server), std::move(options), settings),
      listener_(make_server(settings, hooks), address),
      thread_([this, on_failure = std::move(on_failure)](const std::stop_token& stop) {
        rotate_certificate(stop, on_failure);
      }) {}

std::unique_ptr<httplib::Server> WebhookServer::make_server(const Settings& settings,
                                                            const webhook::SchedulerHooks& hooks) {
  std::unique_ptr<httplib::Server> server = make_tls_server(false);
  const auto serve = [&](const char* route, std::function<std::string(const std::string&)> answer) {
    server->Post(route, [answer = std::move(answer)](const httplib::Request& request,
                                                     httplib::Response& response) {
      try {
        response.set_content(answer(request.body), kube::kJson);
      } catch (const formats::InputError& error) {
        response.status = 400;
        response.set_content(error.what(), "text/plain");
      }
    });
  };
  using enum dialects::UnlabelledPolicy;
  for (const dialects::UnlabelledPolicy unlabelled : {Unmanaged, DefaultQueue, QueueRequired}) {
    serve(webhook::route_for(unlabelled), [settings, catalog = dialects::Catalog(settings),
                                           unlabelled, hooks](const std::string& body) {
      return webhook::review(body, settings, catalog, unlabelled, hooks);
    });
  }
  serve(webhook::kIdentityRoute,
        [settings](const std::string& body) { return webhook::review_identity(body, settings); });
  limit_bodies(*server, kMaxReviewBytes);
  server->set_keep_alive_max_count(1);
  return server;
}

std::unique_ptr<httplib::Server> WebhookServer::make_tls_server(bool asks_for_certificate) {
  return std::make_unique<httplib::SSLServer>([&](SSL_CTX& context) {
    if (asks_for_certificate) {
      // The handshake accepts any client certificate. It is verified with each request, because the
      // trusted authorities may change.
      SSL_CTX_set_verify(&context, SSL_VERIFY_PEER, [](int, X509_STORE_CTX*) { return 1; });
      SSL_CTX_set_session_cache_mode(&context, SSL_SESS_CACHE_OFF);
      SSL_CTX_set_options(&context, SSL_OP_NO_TICKET);
      SSL_CTX_set_num_tickets(&context, 0);
    }
    SSL_CTX_set_cert_cb(
        &context,
        [](SSL* connection, void* self) {
          return static_cast<WebhookServer*>(self)->present_certificate(connection) ? 1 : 0;
        },
        this);
    return SSL_CTX_set_min_proto_version(&context, TLS1_2_VERSION) == 1;
  });
}

bool WebhookServer::present_certificate(SSL* connection) {
  const std::scoped_lock lock(mutex_);
  const auto certificate = read_pem(identity_.certificate, PEM_read_bio_X509, X509_free);
  const auto key = read_pem(identity_.key, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  return certificate && key && SSL_use_certificate(connection, certificate.get()) == 1 &&
         SSL_use_PrivateKey(connection, key.get()) == 1;
}

void WebhookServer::rotate_certificate(const std::stop_token& stop, const OnFailure& on_failure) {
  while (!certificate_rotator_.may_begin() && !stop.stop_requested())
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  std::condition_variable_any stopped;
  while (!stop.stop_requested()) {
    try {
      http::ClientIdentity identity = certificate_rotator_.refresh(
          std::chrono::floor<Duration>(std::chrono::system_clock::now()));
      const std::scoped_lock lock(mutex_);
      identity_ = std::move(identity);
      ready_ = true;
    } catch (const std::runtime_error& error) {
      on_failure(error.what());
    }
    std::unique_lock lock(mutex_);
    stopped.wait_for(lock, stop, kRotatorInterval, [] { return false; });
  }
}

}  // namespace muster::service
