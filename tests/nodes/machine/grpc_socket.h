#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

// gRPC on Unix sockets, with messages as bytes. The kubelet's messages that matter here have only
// strings and other messages as fields.
namespace muster::test {

std::string encode_field(uint32_t number, const std::string& value);
std::vector<std::string> decode_fields(const std::string& message, uint32_t number);

// By each method's path, as in "/package.Service/Method". They are called on gRPC's threads.
struct GrpcMethods {
  // One that throws std::runtime_error answers with that error.
  std::map<std::string, std::function<std::string(const std::string& request)>> unary;
  // Each is asked again and again, and its answer is sent whenever it is a new one.
  std::map<std::string, std::function<std::string()>> streams = {};
};

class GrpcSocket {
 public:
  GrpcSocket(const std::filesystem::path& socket, GrpcMethods methods);
  GrpcSocket(const GrpcSocket&) = delete;
  GrpcSocket& operator=(const GrpcSocket&) = delete;
  ~GrpcSocket();

 private:
  class Service;
  std::unique_ptr<Service> service_;
};

// Returns whether the server answered OK.
bool call_grpc(const std::filesystem::path& socket, const char* method, const std::string& request);

}  // namespace muster::test
