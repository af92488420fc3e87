#include "e2e/stand_in_cloud.h"

#include <mutex>

#include <fmt/format.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <gtest/gtest.h>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

#include "support/manifests.h"

namespace muster::test {
namespace {

std::string bytes_field(uint32_t tag, const std::string& bytes) {
  std::string message;
  protozero::pbf_writer(message).add_string(tag, bytes);
  return message;
}

std::string number_field(uint32_t tag, int64_t number) {
  std::string message;
  protozero::pbf_writer(message).add_int64(tag, number);
  return message;
}

std::string template_node() {
  std::string allocatable;
  for (const auto& [name, amount] : std::map<std::string, std::string>{
           {"cpu", "96"}, {"memory", "1Ti"}, {"pods", "110"}, {"nvidia.com/gpu", "8"}})
    allocatable += bytes_field(2, bytes_field(1, name) + bytes_field(2, bytes_field(1, amount)));
  return bytes_field(1, bytes_field(1, "template")) + bytes_field(3, allocatable);
}

}  // namespace

class StandInCloud::Server final : public grpc::CallbackGenericService {
 public:
  Server(const http::Authority& authority, http::ApiServer server) : api_(std::move(server)) {
    const http::ClientIdentity identity = authority.issue("cloud", "clouds");
    grpc::SslServerCredentialsOptions tls(
        GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
    tls.pem_root_certs = authority.certificate();
    tls.pem_key_cert_pairs.push_back({identity.key, identity.certificate});
    running = grpc::ServerBuilder()
                  .AddListeningPort("127.0.0.1:0", grpc::SslServerCredentials(tls), &port)
                  .RegisterCallbackGenericService(this)
                  .BuildAndStart();
  }

  grpc::ServerGenericBidiReactor* CreateReactor(grpc::GenericCallbackServerContext* call) override {
    return new Call(*this, call->method());
  }

  std::mutex mutex;
  State state;
  int port = 0;
  std::unique_ptr<grpc::Server> running;

 private:
  class Call final : public grpc::ServerGenericBidiReactor {
   public:
    Call(Server& server, std::string method) : server_(server), method_(std::move(method)) {
      StartRead(&buffer_);
    }

    void OnReadDone(bool /*ok*/) override {
      grpc::Slice request;
      std::ignore = buffer_.DumpToSingleSlice(&request);
      const std::scoped_lock lock(server_.mutex);
      ++server_.state.calls;
      const std::optional<std::string> reply =
          server_.answer(method_, std::string(request.begin(), request.end()));
      const bool answers = method_.ends_with("IncreaseSize") ? server_.state.answers_increases
                                                             : server_.state.answers;
      if (!answers || has_finished_.exchange(true)) return;
      if (!reply) return Finish({grpc::UNIMPLEMENTED, "not here"});
      const grpc::Slice slice(*reply);
      buffer_ = grpc::ByteBuffer(&slice, 1);
      StartWriteAndFinish(&buffer_, {}, grpc::Status::OK);
    }
    void OnCancel() override {
      if (!has_finished_.exchange(true)) Finish(grpc::Status::CANCELLED);
    }
    void OnDone() override { delete this; }

   private:
    Server& server_;
    std::string method_;
    grpc::ByteBuffer buffer_;
    std::atomic<bool> has_finished_ = false;
  };

  std::optional<std::string> answer(const std::string& path, const std::string& request) {
    const auto is = [&](const std::string& method) {
      return path == "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/" + method;
    };
    if (is("Refresh")) return "";
    if (is("NodeGroups")) return bytes_field(1, bytes_field(1, "pool") + number_field(3, 10));
    if (is("NodeGroupTargetSize")) return number_field(1, std::ssize(state.machines));
    if (is("NodeGroupTemplateNodeInfo")) return bytes_field(2, template_node());
    if (is("NodeGroupIncreaseSize")) return increase(request);
    if (is("NodeGroupDeleteNodes")) return remove(request);
    if (is("NodeGroupGetOptions")) return echo_defaults(request);
    if (!is("NodeGroupNodes")) return std::nullopt;
    std::string instances;
    for (const std::string& name : state.machines)
      instances +=
          bytes_field(1, bytes_field(1, "cloud://" + name) + bytes_field(2, number_field(1, 1)));
    return instances;
  }

  // Cluster Autoscaler's own server crashes on defaults that lack a duration.
  static std::string echo_defaults(const std::string& request) {
    protozero::pbf_reader reader(request);
    const std::string defaults = reader.next(2) ? reader.get_bytes() : "";
    for (const uint32_t tag : {3, 4, 5}) EXPECT_TRUE(protozero::pbf_reader(defaults).next(tag));
    return bytes_field(1, defaults);
  }

  std::string increase(const std::string& request) {
    protozero::pbf_reader reader(request);
    state.increases.push_back(reader.next(1) ? reader.get_int32() : 0);
    for (int count = 0; count < state.increases.back(); ++count) {
      const std::string name = fmt::format("cloud-r{}", made_++);
      state.machines.push_back(name + "-n0");
      api_.create(fmt::format("{}spec: {{providerID: 'cloud://{}-n0'}}\n", rack(name, 1), name));
    }
    return "";
  }

  std::string remove(const std::string& request) {
    for (protozero::pbf_reader reader(request); reader.next(1);) {
      protozero::pbf_reader node = reader.get_message();
      const std::string name = node.next(2) ? node.get_string() : "";
      std::erase(state.machines, name);
      api_.remove(kNode, name);
    }
    return "";
  }

  Api api_;
  int made_ = 0;
};

StandInCloud::StandInCloud(const http::Authority& authority, http::ApiServer server)
    : server_(std::make_unique<Server>(authority, std::move(server))) {}

StandInCloud::~StandInCloud() { server_->running->Shutdown(std::chrono::system_clock::now()); }

std::string StandInCloud::address() const { return fmt::format("127.0.0.1:{}", server_->port); }

StandInCloud::State StandInCloud::state() {
  const std::scoped_lock lock(server_->mutex);
  return server_->state;
}

void StandInCloud::set_answers(bool to_increases, bool to_others) {
  const std::scoped_lock lock(server_->mutex);
  server_->state.answers_increases = to_increases;
  server_->state.answers = to_others;
}

}  // namespace muster::test
