#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/settings.h"

namespace muster::http {

// Makes unary gRPC calls, one at a time. libcurl provides HTTP/2, and this class adds gRPC's
// framing and status.
class GrpcChannel {
 public:
  enum class Status {
    Ok = 0,
    Unknown = 2,
    DeadlineExceeded = 4,
    Unimplemented = 12,
    Unavailable = 14
  };

  struct Reply {
    Status status = Status::Unknown;  // may be any of gRPC's codes
    std::string message = {};         // the protobuf, or the error's text
  };

  static constexpr size_t kMaxReplyBytes = size_t{64} << 20;

  // Throws std::runtime_error if the address is invalid.
  explicit GrpcChannel(const GrpcProviderSettings& server);

  // A call that is not idempotent is never sent twice.
  Reply call(const std::string& method, std::string_view request, bool is_idempotent);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
  std::string url_;
  Duration timeout_;
};

}  // namespace muster::http
