#pragma once

#include <atomic>
#include <filesystem>
#include <string>

#include "clients/http/client.h"
#include "nodes/machine/grpc_socket.h"

namespace muster::test {

// A DRA driver for made-up GPUs, by the kubelet's pluginregistration/v1/api.proto and
// dra/v1/api.proto. Debian's containerd knows no CDI, so a container has to look its devices up
// in kClaimsOfPods. Each prepared claim also has a file in `prepared`, with a line for each.
class DraDriver {
 public:
  DraDriver(std::string node, http::ApiServer server, std::filesystem::path prepared);

  // To be called often: a kubelet that starts deletes its node's ResourceSlices.
  void keep_published();

 private:
  GrpcMethods methods();
  std::string prepare(const std::string& claim) const;
  std::string unprepare(const std::string& claim) const;

  std::string node_;
  http::ApiServer server_;
  http::Client client_;  // for the caller's thread
  std::filesystem::path prepared_;
  std::atomic<bool> is_registered_ = false;
  GrpcSocket socket_;
};

}  // namespace muster::test
