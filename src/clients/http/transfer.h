#pragma once

#include <array>
#include <memory>
#include <string>

#include "clients/http/api_server.h"
#include "clients/http/credentials.h"
#include "clients/kube/http.h"

struct curl_slist;

namespace muster::http {

// One libcurl handle, set up for a server once and then used for one request after another.
class Transfer {
 public:
  // The limit on a response that is held whole. A stream has no limit.
  static constexpr size_t kMaxBodyBytes = size_t{256} << 20;

  // Throws std::invalid_argument if the server's URL is invalid.
  explicit Transfer(const ApiServer& server);
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer();

  void* handle() const { return handle_; }
  const std::shared_ptr<const ClientIdentity>& identity() const { return identity_; }

  // The request must live until the handle has been removed from libcurl's multi handle.
  void prepare(const kube::Request& request, const std::shared_ptr<const ClientIdentity>& identity,
               Duration timeout);

  // Whether a successful response has begun.
  bool succeeding() const;

  // The bytes of the body that have arrived and have not been taken yet.
  std::string& received() { return received_; }

  // Returns the response, given the code with which libcurl ended the transfer.
  kube::Response finish(int code);

 private:
  void trust(const ApiServer& server);
  void present(const std::shared_ptr<const ClientIdentity>& identity,
               const std::string& content_type);
  int status() const;

  static size_t on_bytes(const char* bytes, size_t size, size_t count, void* transfer);
  static int on_sending(void* transfer, char* ip, char* local_ip, int port, int local_port);

  void* handle_ = nullptr;
  curl_slist* headers_ = nullptr;
  curl_slist* connect_to_ = nullptr;
  std::string url_;
  std::string host_header_;

  // The identity and content type that `headers_` was built for.
  std::shared_ptr<const ClientIdentity> identity_;
  std::string content_type_;

  bool is_read_ = false;
  bool sent_ = false;
  std::string received_;
  std::array<char, 256> error_{};
};

}  // namespace muster::http
