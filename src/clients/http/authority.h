#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

#include "clients/http/credentials.h"

namespace muster::http {

// A certificate authority whose key never leaves memory. Throws std::runtime_error.
class Authority {
 public:
  // The lifetime applies to the authority and to every certificate that it issues.
  explicit Authority(Duration lifetime = std::chrono::days(365));

  std::string certificate() const;

  // Issues a certificate that is valid both for serving as `subject` and for authenticating as
  // `user`, a member of `group`.
  ClientIdentity issue(const std::string& user, const std::string& group,
                       const std::string& subject = "IP:127.0.0.1,DNS:localhost") const;

 private:
  Duration lifetime_;
  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
};

std::string random_token();

}  // namespace muster::http
