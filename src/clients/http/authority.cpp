#include "clients/http/authority.h"

#include <array>
#include <stdexcept>

#include <fmt/format.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

namespace muster::http {
namespace {

constexpr long kDaySeconds = 86'400;

void require(bool succeeded) {
  if (!succeeded) {
    throw std::runtime_error(
        fmt::format("cannot make a certificate: {}", ERR_error_string(ERR_get_error(), nullptr)));
  }
}

template <typename T>
std::shared_ptr<T> own(T* object, auto release) {
  require(object != nullptr);
  return {object, release};
}

std::shared_ptr<EVP_PKEY> new_key() {
  return own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
}

std::shared_ptr<X509> new_certificate(EVP_PKEY* key, Duration lifetime) {
  auto certificate = own(X509_new(), X509_free);
  const auto serial = own(BN_new(), BN_free);
  require(
      BN_rand(serial.get(), 64, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
      BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate.get())) &&
      X509_set_version(certificate.get(), X509_VERSION_3) == 1 &&
      X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -kDaySeconds) &&
      X509_gmtime_adj(X509_getm_notAfter(certificate.get()), lifetime / std::chrono::seconds(1)) &&
      X509_set_pubkey(certificate.get(), key) == 1);
  return certificate;
}

void add_name(X509* certificate, const char* field, const std::string& text) {
  require(X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), field, MBSTRING_UTF8,
                                     reinterpret_cast<const unsigned char*>(text.c_str()), -1, -1,
                                     0) == 1);
}

void add_extension(X509* certificate, const char* name, const char* value) {
  const auto extension = own(X509V3_EXT_conf(nullptr, nullptr, name, value), X509_EXTENSION_free);
  require(X509_add_ext(certificate, extension.get(), -1) == 1);
}

void sign(X509* certificate, const X509* issuer, EVP_PKEY* issuer_key) {
  require(X509_set_issuer_name(certificate, X509_get_subject_name(issuer)) == 1 &&
          X509_sign(certificate, issuer_key, EVP_sha256()) > 0);
}

std::string to_pem(auto write, auto... arguments) {
  const auto memory = own(BIO_new(BIO_s_mem()), BIO_free);
  require(write(memory.get(), arguments...) == 1);
  char* text = nullptr;
  const long size = BIO_get_mem_data(memory.get(), &text);
  return {text, text + size};
}

}  // namespace

Authority::Authority(Duration lifetime)
    : lifetime_(lifetime), key_(new_key()), certificate_(new_certificate(key_.get(), lifetime)) {
  add_name(certificate_.get(), "CN", "Muster " + random_token());
  add_extension(certificate_.get(), "basicConstraints", "critical,CA:TRUE");
  add_extension(certificate_.get(), "keyUsage", "critical,keyCertSign");
  sign(certificate_.get(), certificate_.get(), key_.get());
}

std::string Authority::certificate() const {
  return to_pem(PEM_write_bio_X509, certificate_.get());
}

ClientIdentity Authority::issue(const std::string& user, const std::string& group,
                                const std::string& subject) const {
  const auto key = new_key();
  const auto issued = new_certificate(key.get(), lifetime_);
  add_name(issued.get(), "O", group);
  add_name(issued.get(), "CN", user);
  add_extension(issued.get(), "subjectAltName", subject.c_str());
  add_extension(issued.get(), "extendedKeyUsage", "serverAuth,clientAuth");
  sign(issued.get(), certificate_.get(), key_.get());
  return {
      .certificate = to_pem(PEM_write_bio_X509, issued.get()),
      .key = to_pem(PEM_write_bio_PrivateKey, key.get(), nullptr, nullptr, 0, nullptr, nullptr)};
}

std::string random_token() {
  std::array<unsigned char, 16> bytes{};
  require(RAND_bytes(bytes.data(), bytes.size()) == 1);
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

}  // namespace muster::http
