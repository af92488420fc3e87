#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dialects/autoscaling/node_group.h"

// The protobuf messages of Cluster Autoscaler's externalgrpc protocol, as they are before and after
// its version 1.35. The decoders throw InputError.
namespace muster::clients::grpc_messages {

std::string encode_id(const std::string& group);
std::string encode_delta(const std::string& group, int delta);
std::string encode_deletion(const std::string& group, std::span<const dialects::Instance> leaving);
// Asks for the node's price for one hour from `start`.
std::string encode_price_request(const Node& node, Time start);
std::string encode_options_request(const std::string& group);

// The groups have only their names and size limits.
std::vector<dialects::NodeGroupObject> decode_groups(std::string_view reply);
int decode_target(std::string_view reply);
std::vector<dialects::Instance> decode_instances(std::string_view reply);
Node decode_template(std::string_view reply);
std::optional<double> decode_price(std::string_view reply);
dialects::NodeGroupObject::Options decode_options(std::string_view reply);

}  // namespace muster::clients::grpc_messages
