#pragma once

#include <memory>
#include <string>

#include <openssl/types.h>

namespace muster::sandbox {

// Both in PEM.
struct Identity {
  std::string certificate;
  std::string key;
};

// A certificate authority whose key never leaves memory. Throws std::runtime_error.
class Authority {
 public:
  Authority();

  std::string certificate() const;

  // Good for serving on 127.0.0.1, and for logging in as `user`, a member of `group`.
  Identity issue(const std::string& user, const std::string& group) const;

 private:
  std::shared_ptr<EVP_PKEY> key_;
  std::shared_ptr<X509> certificate_;
};

std::string random_token();

}  // namespace muster::sandbox
