#include "clients/http/transfer.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <curl/curl.h>
#include <fmt/format.h>
#include <openssl/ssl.h>

#include "clients/http/url.h"

namespace muster::http {
namespace {

constexpr long kConnectSeconds = 10;
constexpr long kKeepAliveSeconds = 15;
constexpr long kUploadBufferBytes = 16L << 10;

// An empty text unsets the option.
void set_pem(CURL* handle, CURLoption option, std::string pem) {
  curl_blob blob{.data = pem.data(), .len = pem.size(), .flags = CURL_BLOB_COPY};
  curl_easy_setopt(handle, option, pem.empty() ? nullptr : &blob);
}

CURLcode free_idle_buffers(CURL* /*handle*/, void* context, void* /*data*/) {
  SSL_CTX_set_mode(static_cast<SSL_CTX*>(context), SSL_MODE_RELEASE_BUFFERS);
  return CURLE_OK;
}

void append(curl_slist*& list, const std::string& line) {
  list = curl_slist_append(list, line.c_str());
  if (!list) throw std::bad_alloc();
}

}  // namespace

Transfer::Transfer(const ApiServer& server) {
  static_assert(sizeof(error_) >= CURL_ERROR_SIZE);
  std::optional<Url> url = parse_url(server.url);
  if (!url) throw std::invalid_argument("the API server's address is not a URL");
  handle_ = curl_easy_init();
  if (!handle_) throw std::bad_alloc();

  curl_easy_setopt(handle_, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle_, CURLOPT_USERAGENT, "muster");
  curl_easy_setopt(handle_, CURLOPT_PATH_AS_IS, 1L);
  curl_easy_setopt(handle_, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(handle_, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(handle_, CURLOPT_TCP_KEEPIDLE, kKeepAliveSeconds);
  curl_easy_setopt(handle_, CURLOPT_TCP_KEEPINTVL, kKeepAliveSeconds);
  // In libcurl 7.88, an HTTP/2 stream whose buffer is full stops all reading on its connection, and
  // the others spin meanwhile. A stream can also miss its own end there.
  curl_easy_setopt(handle_, CURLOPT_HTTP_VERSION, CURL_HTTP_VERSION_1_1);
  curl_easy_setopt(handle_, CURLOPT_UPLOAD_BUFFERSIZE, kUploadBufferBytes);
  curl_easy_setopt(handle_, CURLOPT_ERRORBUFFER, error_.data());
  curl_easy_setopt(handle_, CURLOPT_WRITEFUNCTION, on_bytes);
  curl_easy_setopt(handle_, CURLOPT_WRITEDATA, this);
  curl_easy_setopt(handle_, CURLOPT_PREREQFUNCTION, on_sending);
  curl_easy_setopt(handle_, CURLOPT_PREREQDATA, this);
  trust(server);

  // Without these options libcurl follows https_proxy and no_proxy.
  if (!server.proxy_url.empty() || url->is_loopback()) {
    curl_easy_setopt(handle_, CURLOPT_PROXY, server.proxy_url.c_str());
    curl_easy_setopt(handle_, CURLOPT_NOPROXY, "");
  }

  // libcurl checks the certificate against the URL's host, so the URL gets the server name and
  // CONNECT_TO gets the real host.
  if (!server.tls_server_name.empty()) {
    host_header_ = fmt::format("Host: {}", url->authority());
    append(connect_to_, fmt::format("::{}", url->authority()));
    curl_easy_setopt(handle_, CURLOPT_CONNECT_TO, connect_to_);
    url->host = server.tls_server_name;
  }
  url_ = url->text();
}

Transfer::~Transfer() {
  curl_easy_cleanup(handle_);
  curl_slist_free_all(headers_);
  curl_slist_free_all(connect_to_);
}

void Transfer::trust(const ApiServer& server) {
  curl_easy_setopt(handle_, CURLOPT_SSLVERSION, CURL_SSLVERSION_TLSv1_2);
  curl_easy_setopt(handle_, CURLOPT_SSL_CTX_FUNCTION, free_idle_buffers);
  if (server.insecure_skip_tls_verify) {
    curl_easy_setopt(handle_, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(handle_, CURLOPT_SSL_VERIFYHOST, 0L);
  } else if (!server.certificate_authority.empty()) {
    // The given authority replaces the system's. libcurl parses it once for each connection.
    curl_easy_setopt(handle_, CURLOPT_CAINFO, nullptr);
    curl_easy_setopt(handle_, CURLOPT_CAPATH, nullptr);
    set_pem(handle_, CURLOPT_CAINFO_BLOB, server.certificate_authority);
  }
}

void Transfer::prepare(const kube::Request& request,
                       const std::shared_ptr<const ClientIdentity>& identity, Duration timeout) {
  if (!headers_ || identity != identity_ || request.content_type != content_type_) {
    present(identity, request.content_type);
  }
  is_read_ = request.method == "GET";
  sent_ = false;
  received_.clear();
  error_[0] = '\0';

  curl_easy_setopt(handle_, CURLOPT_URL, (url_ + request.path).c_str());
  curl_easy_setopt(handle_, CURLOPT_TIMEOUT_MS, std::max<long>(timeout.count(), 1));
  curl_easy_setopt(handle_, CURLOPT_CUSTOMREQUEST, request.method.c_str());
  if (is_read_) {
    curl_easy_setopt(handle_, CURLOPT_HTTPGET, 1L);
  } else {
    curl_easy_setopt(handle_, CURLOPT_POSTFIELDS, request.body.data());
    curl_easy_setopt(handle_, CURLOPT_POSTFIELDSIZE, static_cast<long>(request.body.size()));
  }
}

void Transfer::present(const std::shared_ptr<const ClientIdentity>& identity,
                       const std::string& content_type) {
  identity_ = identity;
  content_type_ = content_type;

  curl_slist_free_all(std::exchange(headers_, nullptr));
  append(headers_, "Accept: application/json, */*");
  append(headers_, "Expect:");  // or a large body waits for "100 Continue"
  append(headers_, "Content-Type: " + content_type);
  if (!host_header_.empty()) append(headers_, host_header_);
  if (identity) {
    if (!identity->token.empty()) append(headers_, "Authorization: Bearer " + identity->token);
    // libcurl shares a connection only between requests that have the same certificate.
    set_pem(handle_, CURLOPT_SSLCERT_BLOB, identity->certificate);
    set_pem(handle_, CURLOPT_SSLKEY_BLOB, identity->key);
  }
  curl_easy_setopt(handle_, CURLOPT_HTTPHEADER, headers_);
}

int Transfer::status() const {
  long status = 0;
  curl_easy_getinfo(handle_, CURLINFO_RESPONSE_CODE, &status);
  return static_cast<int>(status);
}

// Until a request is sent, the handle may still hold the status of the one before.
bool Transfer::succeeding() const { return sent_ && status() / 100 == 2; }

kube::Response Transfer::finish(int code) {
  std::string body = std::exchange(received_, {});
  switch (code) {
    case CURLE_OK:
      break;
    case CURLE_WRITE_ERROR:
      return {.error = fmt::format("the answer is over {} MiB", kMaxBodyBytes >> 20)};
    case CURLE_ABORTED_BY_CALLBACK:
      return {.error = "the connection broke before the answer came"};
    default:
      return {.error = error_[0] != '\0' ? error_.data()
                                         : curl_easy_strerror(static_cast<CURLcode>(code))};
  }
  kube::Response response{.status = status(), .body = std::move(body)};
  curl_off_t seconds = 0;
  curl_easy_getinfo(handle_, CURLINFO_RETRY_AFTER, &seconds);
  if (seconds > 0) response.retry_after = std::chrono::seconds(std::min<int64_t>(seconds, 3600));
  return response;
}

size_t Transfer::on_bytes(const char* bytes, size_t /*size*/, size_t count, void* transfer) {
  std::string& received = static_cast<Transfer*>(transfer)->received_;
  if (received.size() + count > kMaxBodyBytes) return 0;
  received.append(bytes, count);
  return count;
}

// When a reused connection breaks, libcurl silently sends the request again. A write may have taken
// effect the first time, so it is aborted and its sender learns that the outcome is unknown.
int Transfer::on_sending(void* transfer, char* /*ip*/, char* /*local_ip*/, int /*port*/,
                         int /*local_port*/) {
  Transfer& self = *static_cast<Transfer*>(transfer);
  const bool again = std::exchange(self.sent_, true);
  return again && !self.is_read_ ? CURL_PREREQFUNC_ABORT : CURL_PREREQFUNC_OK;
}

}  // namespace muster::http
