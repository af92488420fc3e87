#include "clients/node_groups/external_grpc.h"

#include <stdexcept>

#include <fmt/format.h>

#include "clients/node_groups/grpc_messages.h"

namespace muster::clients {
namespace {

using GrpcStatus = http::GrpcChannel::Status;

constexpr const char* kCloudProvider =
    "/clusterautoscaler.cloudprovider.v1.externalgrpc.CloudProvider/";
constexpr auto kDescriptionLifetime = std::chrono::minutes(5);

bool is_unanswered(GrpcStatus status) {
  return status == GrpcStatus::Unavailable || status == GrpcStatus::DeadlineExceeded;
}

}  // namespace

// An error from the server concerns one group, while a call that gets no answer fails the whole
// list.
std::string ExternalGrpc::ask(const std::string& method, std::string_view request,
                              bool is_optional) {
  auto [status, message] = channel_.call(kCloudProvider + method, request, true);
  if (status == GrpcStatus::Ok) return message;
  const std::string error = fmt::format("{}: {}", method, message);
  if (is_unanswered(status)) throw std::runtime_error(error);
  if (!is_optional) throw formats::InputError(error);
  return {};
}

NodeGroupProvider::ResizeResult ExternalGrpc::tell(const std::string& method,
                                                   std::string_view request) {
  auto [status, message] = channel_.call(kCloudProvider + method, request, false);
  if (status == GrpcStatus::Ok) return {};
  return {is_unanswered(status) ? ResizeResult::Kind::Unknown : ResizeResult::Kind::Refused,
          std::move(message)};
}

void ExternalGrpc::complete(dialects::NodeGroupObject& group) {
  using namespace grpc_messages;
  const std::string& id = group.metadata.name;
  group.target = decode_target(ask("NodeGroupTargetSize", encode_id(id)));
  group.instances = decode_instances(ask("NodeGroupNodes", encode_id(id)));
  Description& known = descriptions_[id];
  if (known.expires <= Clock::now()) {
    known.machine = decode_template(ask("NodeGroupTemplateNodeInfo", encode_id(id), true));
    const Time now = std::chrono::floor<Duration>(std::chrono::system_clock::now());
    known.price =
        decode_price(ask("PricingNodePrice", encode_price_request(known.machine, now), true));
    known.options = decode_options(ask("NodeGroupGetOptions", encode_options_request(id), true));
    known.expires = Clock::now() + kDescriptionLifetime;
  }
  group.machine = known.machine;
  group.price = known.price;
  group.options = known.options;
  if (group.target == 0 && group.machine.allocatable == Resources{})
    throw formats::InputError("it has no nodes, and its provider gives no template");
}

std::vector<dialects::NodeGroupObject> ExternalGrpc::list() {
  ask("Refresh", {}, true);
  std::vector<dialects::NodeGroupObject> groups =
      grpc_messages::decode_groups(ask("NodeGroups", {}));
  std::set<std::string> lingering;
  for (dialects::NodeGroupObject& group : groups) {
    dialects::capture_error(group.error, [&] { complete(group); });
    // After a failed read the last good state is used for a while. Otherwise nodes that are booting
    // would be hidden, and bought again.
    auto& [sound, until] = last_good_[group.metadata.name];
    if (group.error.empty()) {
      sound = group;
      until = Clock::now() + kDescriptionLifetime;
    } else if (Clock::now() < until) {
      group = sound;
    }
    for (dialects::Instance& instance : group.instances) {
      if (!deleted_.contains(instance.id)) continue;
      instance.state = dialects::Instance::State::Leaving;
      lingering.insert(instance.id);
    }
  }
  deleted_ = std::move(lingering);
  const auto is_gone = [&](const auto& entry) {
    return std::ranges::none_of(groups,
                                [&](const auto& one) { return one.metadata.name == entry.first; });
  };
  std::erase_if(descriptions_, is_gone);
  std::erase_if(last_good_, is_gone);
  return groups;
}

// The protocol resizes only by a delta, so the target size is checked just before.
NodeGroupProvider::ResizeResult ExternalGrpc::resize(const dialects::ObjectMeta& group,
                                                     const dialects::NodeGroupResize& change) {
  using namespace grpc_messages;
  const std::string& id = group.name;
  if (decode_target(ask("NodeGroupTargetSize", encode_id(id))) != change.from)
    return {ResizeResult::Kind::Outdated, "its size has changed"};
  if (change.to > change.from)
    return tell("NodeGroupIncreaseSize", encode_delta(id, change.to - change.from));
  if (!change.leaving.empty()) {
    if (ResizeResult resize_result =
            tell("NodeGroupDeleteNodes", encode_deletion(id, change.leaving));
        resize_result.kind != ResizeResult::Kind::Done)
      return resize_result;
    for (const dialects::Instance& instance : change.leaving) deleted_.insert(instance.id);
  }
  const int uncreated = change.from - change.to - static_cast<int>(change.leaving.size());
  return uncreated > 0 ? tell("NodeGroupDecreaseTargetSize", encode_delta(id, -uncreated))
                       : ResizeResult{};
}

}  // namespace muster::clients
