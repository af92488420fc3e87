#include "dialects/volcano/ssh_keys.h"

#include <array>
#include <memory>
#include <stdexcept>

#include <absl/strings/escaping.h>
#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/pem.h>

namespace muster::dialects::volcano {
namespace {

// Encodes a string of under 256 bytes in SSH's wire format.
std::string with_length(const std::string& bytes) {
  return std::string(3, '\0') + static_cast<char>(bytes.size()) + bytes;
}

}  // namespace

SshKeys new_ssh_keys() {
  const std::string type = "ecdsa-sha2-nistp256";
  const std::shared_ptr<EVP_PKEY> key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"),
                                      EVP_PKEY_free);
  const std::shared_ptr<BIO> pem(BIO_new(BIO_s_mem()), BIO_free);
  std::array<unsigned char, 65> point{};
  if (!key || !pem ||
      EVP_PKEY_get_octet_string_param(key.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                      point.size(), nullptr) != 1 ||
      PEM_write_bio_PrivateKey_traditional(pem.get(), key.get(), nullptr, nullptr, 0, nullptr,
                                           nullptr) != 1) {
    throw std::runtime_error("cannot make an SSH key");
  }
  char* text = nullptr;
  const auto size = static_cast<size_t>(BIO_get_mem_data(pem.get(), &text));
  const std::string blob =
      with_length(type) + with_length("nistp256") + with_length({point.begin(), point.end()});
  return {{text, size}, type + ' ' + absl::Base64Escape(blob) + '\n'};
}

}  // namespace muster::dialects::volcano
