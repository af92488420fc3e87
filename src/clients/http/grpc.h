#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "model/settings.h"

namespace muster::http {

// Unary gRPC calls, one at a time. libcurl speaks HTTP/2 already, and this is all that gRPC adds.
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
    Status status = Status::Unknown;  // or any other of gRPC's
    std::string message = {};         // the protobuf, or else what went wrong
  };

  static constexpr size_t kMaxReplyBytes = size_t{64} << 20;

  // Throws std::runtime_error for an address that is none.
  explicit GrpcChannel(const GrpcProviderSettings& server);

  // One that is not idempotent is never sent twice.
  Reply call(const std::string& method, std::string_view request, bool is_idempotent);

 private:
  std::unique_ptr<void, void (*)(void*)> handle_;
  std::string url_;
  Duration timeout_;
};

}  // namespace muster::http
