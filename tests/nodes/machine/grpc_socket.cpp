#include "nodes/machine/grpc_socket.h"

#include <chrono>
#include <optional>
#include <thread>

#include <grpcpp/grpcpp.h>
#include <grpcpp/impl/client_unary_call.h>
#include <grpcpp/support/method_handler.h>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace muster::test {
namespace {

using grpc::ByteBuffer;
using grpc::internal::RpcMethod;

ByteBuffer to_buffer(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

std::string to_bytes(const ByteBuffer& buffer) {
  grpc::Slice slice;
  std::ignore = buffer.DumpToSingleSlice(&slice);
  return {slice.begin(), slice.end()};
}

}  // namespace

std::string encode_field(uint32_t number, const std::string& value) {
  std::string message;
  protozero::pbf_writer(message).add_string(number, value);
  return message;
}

std::vector<std::string> decode_fields(const std::string& message, uint32_t number) {
  std::vector<std::string> values;
  for (protozero::pbf_reader reader(message); reader.next(number);)
    values.push_back(reader.get_bytes());
  return values;
}

// It registers its methods as protoc's output would, so that they may block.
class GrpcSocket::Service final : public grpc::Service {
 public:
  explicit Service(GrpcMethods methods) : methods_(std::move(methods)) {
    for (const auto& method : methods_.unary) {
      const auto answer = [&method](Service*, grpc::ServerContext*, const ByteBuffer* request,
                                    ByteBuffer* response) {
        try {
          *response = to_buffer(method.second(to_bytes(*request)));
        } catch (const std::runtime_error& error) {
          return grpc::Status(grpc::StatusCode::UNKNOWN, error.what());
        }
        return grpc::Status::OK;
      };
      add(method.first, RpcMethod::NORMAL_RPC,
          new grpc::internal::RpcMethodHandler<Service, ByteBuffer, ByteBuffer>(answer, this));
    }
    for (const auto& method : methods_.streams) {
      const auto follow = [&method](Service*, grpc::ServerContext* call, const ByteBuffer*,
                                    grpc::ServerWriter<ByteBuffer>* writer) {
        for (std::optional<std::string> sent; !call->IsCancelled();) {
          if (std::string message = method.second(); message != sent)
            writer->Write(to_buffer(sent.emplace(std::move(message))));
          std::this_thread::sleep_for(std::chrono::milliseconds(200));
        }
        return grpc::Status::CANCELLED;
      };
      add(method.first, RpcMethod::SERVER_STREAMING,
          new grpc::internal::ServerStreamingHandler<Service, ByteBuffer, ByteBuffer>(follow,
                                                                                      this));
    }
  }

  std::unique_ptr<grpc::Server> server;

 private:
  void add(const std::string& path, RpcMethod::RpcType type,
           grpc::internal::MethodHandler* handler) {
    AddMethod(new grpc::internal::RpcServiceMethod(path.c_str(), type, handler));
  }

  GrpcMethods methods_;
};

GrpcSocket::GrpcSocket(const std::filesystem::path& socket, GrpcMethods methods)
    : service_(std::make_unique<Service>(std::move(methods))) {
  std::filesystem::create_directories(socket.parent_path());
  service_->server =
      grpc::ServerBuilder()
          .AddListeningPort("unix:" + socket.string(), grpc::InsecureServerCredentials())
          .RegisterService(service_.get())
          .BuildAndStart();
  if (!service_->server) throw std::runtime_error("cannot listen on " + socket.string());
}

GrpcSocket::~GrpcSocket() { service_->server->Shutdown(std::chrono::system_clock::now()); }

bool call_grpc(const std::filesystem::path& socket, const char* method,
               const std::string& request) {
  const auto channel =
      grpc::CreateChannel("unix:" + socket.string(), grpc::InsecureChannelCredentials());
  grpc::ClientContext call;
  call.set_deadline(std::chrono::system_clock::now() + std::chrono::seconds(20));
  ByteBuffer response;
  return grpc::internal::BlockingUnaryCall(channel.get(), RpcMethod(method, RpcMethod::NORMAL_RPC),
                                           &call, to_buffer(request), &response)
      .ok();
}

}  // namespace muster::test
