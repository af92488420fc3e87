#include "clients/http/grpc.h"

#include <stdexcept>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <curl/curl.h>
#include <fmt/format.h>

#include "clients/http/url.h"

namespace muster::http {
namespace {

constexpr size_t kFrameBytes = 5;  // a flag for compression, and the length

std::string framed(std::string_view message) {
  std::string frame(1, '\0');
  for (const int shift : {24, 16, 8, 0}) frame += static_cast<char>(message.size() >> shift);
  return frame += message;
}

size_t take_grpc_body(const char* bytes, size_t /*size*/, size_t count, void* body) {
  return static_cast<std::string*>(body)->append(bytes, count).size() > GrpcChannel::kMaxReplyBytes
             ? 0
             : count;
}

// The status comes in the trailers, or in the headers when there is no body.
size_t take_grpc_header(const char* bytes, size_t /*size*/, size_t count, void* target) {
  auto& reply = *static_cast<GrpcChannel::Reply*>(target);
  const std::string line(bytes, count);
  const std::string value(absl::StripAsciiWhitespace(line.substr(line.find(':') + 1)));
  if (int code = 0; line.starts_with("grpc-status:") && absl::SimpleAtoi(value, &code))
    reply.status = static_cast<GrpcChannel::Status>(code);
  if (line.starts_with("grpc-message:")) {
    const std::unique_ptr<char, void (*)(void*)> text(
        curl_easy_unescape(nullptr, value.c_str(), 0, nullptr), curl_free);
    if (text) reply.message = text.get();
  }
  return count;
}

}  // namespace

GrpcChannel::GrpcChannel(const GrpcProviderSettings& server)
    : handle_(curl_easy_init(), curl_easy_cleanup), timeout_(server.timeout) {
  if (!handle_) throw std::bad_alloc();
  const bool is_secure = !server.authority.empty() || !server.certificate.empty();
  const std::optional<Url> url = parse_url((is_secure ? "https://" : "http://") + server.address);
  if (!url || !url->prefix.empty())
    throw std::runtime_error(
        fmt::format("\"{}\" is not an address such as provider:8086", server.address));
  url_ = url->text();
  CURL* handle = handle_.get();
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_PROXY, "");
  curl_easy_setopt(handle, CURLOPT_HTTP_VERSION,
                   is_secure ? CURL_HTTP_VERSION_2TLS : CURL_HTTP_VERSION_2_PRIOR_KNOWLEDGE);
  // libcurl 7.88 cannot reuse an HTTP/2 connection that has no TLS.
  curl_easy_setopt(handle, CURLOPT_FORBID_REUSE, is_secure ? 0L : 1L);
  curl_easy_setopt(handle, CURLOPT_TIMEOUT_MS, static_cast<long>(timeout_.count()));
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, take_grpc_body);
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, take_grpc_header);
  if (!server.authority.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAINFO, server.authority.c_str());
    curl_easy_setopt(handle, CURLOPT_CAPATH, nullptr);
  }
  if (!server.certificate.empty()) {
    curl_easy_setopt(handle, CURLOPT_SSLCERT, server.certificate.c_str());
    curl_easy_setopt(handle, CURLOPT_SSLKEY, server.key.c_str());
  }
}

GrpcChannel::Reply GrpcChannel::call(const std::string& method, std::string_view request,
                                     bool is_idempotent) {
  curl_slist* headers = nullptr;
  const absl::Cleanup free_headers = [&] { curl_slist_free_all(headers); };
  const std::string deadline = fmt::format("grpc-timeout: {}m", timeout_.count());
  for (const char* line : {"content-type: application/grpc", "te: trailers", deadline.c_str()})
    headers = curl_slist_append(headers, line);
  const std::string frame = framed(request);
  // A response without a gRPC status comes from a proxy, and the call may have taken effect.
  Reply reply{Status::Unavailable, "its answer has no status"};
  std::string body;
  CURL* handle = handle_.get();
  curl_easy_setopt(handle, CURLOPT_URL, (url_ + method).c_str());
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(handle, CURLOPT_POSTFIELDS, frame.data());
  curl_easy_setopt(handle, CURLOPT_POSTFIELDSIZE, static_cast<long>(frame.size()));
  curl_easy_setopt(handle, CURLOPT_WRITEDATA, &body);
  curl_easy_setopt(handle, CURLOPT_HEADERDATA, &reply);
  // A call that is not idempotent gets a fresh connection, because libcurl repeats a request only
  // when a reused connection has broken.
  curl_easy_setopt(handle, CURLOPT_FRESH_CONNECT, is_idempotent ? 0L : 1L);
  if (const CURLcode code = curl_easy_perform(handle); code != CURLE_OK)
    return {Status::Unavailable, curl_easy_strerror(code)};
  if (reply.status != Status::Ok) return reply;
  std::string message = body.substr(std::min(kFrameBytes, body.size()));
  if (body != framed(message)) return {Status::Unavailable, "its answer is not one plain message"};
  return {Status::Ok, std::move(message)};
}

}  // namespace muster::http
