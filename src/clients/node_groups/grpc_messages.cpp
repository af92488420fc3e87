#include "clients/node_groups/grpc_messages.h"

#include <algorithm>
#include <bit>

#include <fmt/format.h>
#include <protozero/pbf_reader.hpp>
#include <protozero/pbf_writer.hpp>

namespace muster::clients::grpc_messages {
namespace {

using dialects::Instance;
using formats::InputError;
using protozero::pbf_wire_type;
using protozero::pbf_writer;

// A view of a protobuf message's fields, by number. An absent field reads as zero or empty.
class Message {
 public:
  explicit Message(std::string_view bytes) try {
    for (protozero::pbf_reader reader(bytes.data(), bytes.size()); reader.next();) {
      Field& field = fields_.emplace_back(Field{reader.tag()});
      if (reader.wire_type() == pbf_wire_type::length_delimited) {
        const protozero::data_view view = reader.get_view();
        field.bytes = {view.data(), view.size()};
      } else if (reader.wire_type() == pbf_wire_type::fixed32) {
        reader.skip();
      } else {
        field.bits = reader.wire_type() == pbf_wire_type::varint ? reader.get_uint64()
                                                                 : reader.get_fixed64();
      }
    }
  } catch (const protozero::exception&) {
    throw InputError("its answer is no protobuf message");
  }

  Message operator[](uint32_t tag) const { return Message(last(tag).bytes); }
  std::string text(uint32_t tag) const { return std::string(last(tag).bytes); }
  int64_t integer(uint32_t tag) const { return static_cast<int64_t>(last(tag).bits); }
  double real(uint32_t tag) const { return std::bit_cast<double>(last(tag).bits); }
  bool empty() const { return fields_.empty(); }

  std::vector<Message> all(uint32_t tag) const {
    std::vector<Message> messages;
    for (const Field& field : fields_) {
      if (field.tag == tag) messages.emplace_back(field.bytes);
    }
    return messages;
  }

 private:
  struct Field {
    uint32_t tag = 0;
    std::string_view bytes = {};
    uint64_t bits = 0;
  };

  Field last(uint32_t tag) const {
    const auto found = std::ranges::find(fields_.rbegin(), fields_.rend(), tag, &Field::tag);
    return found == fields_.rend() ? Field{} : *found;
  }

  std::vector<Field> fields_;
};

int size_in(const Message& message, uint32_t tag) {
  return static_cast<int>(std::clamp<int64_t>(message.integer(tag), 0, dialects::kMaxGroupSize));
}

std::optional<double> if_positive(double number) {
  return number > 0 ? std::optional(number) : std::nullopt;
}

std::optional<Duration> duration_in(const Message& options, uint32_t in_seconds,
                                    uint32_t in_nanoseconds) {
  const int64_t seconds =
      std::max(options[in_seconds].integer(1), options[in_nanoseconds].integer(1) / 1'000'000'000);
  if (seconds <= 0) return std::nullopt;
  return std::chrono::seconds(std::min<int64_t>(seconds, INT32_MAX));
}

}  // namespace

std::string encode_id(const std::string& group) {
  std::string bytes;
  pbf_writer(bytes).add_string(1, group);
  return bytes;
}

std::string encode_delta(const std::string& group, int delta) {
  std::string bytes;
  pbf_writer request(bytes);
  request.add_int32(1, delta);
  request.add_string(2, group);
  return bytes;
}

std::string encode_deletion(const std::string& group, std::span<const Instance> leaving) {
  std::string bytes;
  pbf_writer request(bytes);
  for (const Instance& instance : leaving) {
    pbf_writer node(request, 1);
    node.add_string(1, instance.id);
    node.add_string(2, instance.node.empty() ? instance.id : instance.node);
  }
  request.add_string(2, group);
  return bytes;
}

std::string encode_price_request(const Node& node, Time start) {
  std::string bytes;
  pbf_writer request(bytes);
  {
    pbf_writer described(request, 1);
    described.add_string(2, node.name);
    for (const auto& [key, value] : node.labels) {
      pbf_writer entry(described, 3);
      entry.add_string(1, key);
      entry.add_string(2, value);
    }
  }
  for (const uint32_t tag : {2, 3, 4, 5}) {
    const Time time = start + std::chrono::hours(tag % 2);
    pbf_writer(request, tag).add_int64(1, time.time_since_epoch() / std::chrono::seconds(1));
  }
  return bytes;
}

// The request gives zero for every default, so any value in the reply is the group's own. The
// durations must be present, because servers in Go read them without a check.
std::string encode_options_request(const std::string& group) {
  std::string defaults;
  for (const uint32_t tag : {3, 4, 5, 8, 9, 10})
    pbf_writer(defaults).add_message(tag, std::string());
  std::string bytes = encode_id(group);
  pbf_writer(bytes).add_message(2, defaults);
  return bytes;
}

std::vector<dialects::NodeGroupObject> decode_groups(std::string_view reply) {
  std::vector<dialects::NodeGroupObject> groups;
  for (const Message& group : Message(reply).all(1)) {
    groups.push_back({.metadata = {"default", group.text(1)},
                      .api_version = "muster.dev/v1",
                      .kind = "NodeGroup",
                      .min_size = size_in(group, 2),
                      .max_size = size_in(group, 3)});
  }
  return groups;
}

int decode_target(std::string_view reply) { return size_in(Message(reply), 1); }

std::vector<Instance> decode_instances(std::string_view reply) {
  constexpr int64_t kDeleting = 3;
  std::vector<Instance> instances;
  for (const Message& listed : Message(reply).all(1)) {
    Instance& instance = instances.emplace_back(Instance{listed.text(1), listed.text(1)});
    const Message error = listed[2][2];
    if (listed[2].integer(1) == kDeleting) {
      instance.state = Instance::State::Leaving;
    } else if (!error.text(1).empty()) {
      instance.state = Instance::State::Failed;
      instance.error = fmt::format("{}: {}", error.text(1), error.text(2));
    }
  }
  return instances;
}

Node decode_template(std::string_view reply) {
  const Message both(reply);
  const Message stated = both[both[2].empty() ? 1 : 2];
  Node node{.name = stated[1].text(1)};
  for (const Message& label : stated[1].all(11)) node.labels.set(label.text(1), label.text(2));
  for (const Message& taint : stated[2].all(5)) {
    Effect effect = Effect::NoSchedule;
    if (taint.text(3) == "PreferNoSchedule") effect = Effect::PreferNoSchedule;
    if (taint.text(3) == "NoExecute") effect = Effect::NoExecute;
    node.taints.push_back({taint.text(1), taint.text(2), effect});
  }
  for (const Message& entry : stated[3].all(stated[3].all(2).empty() ? 1 : 2)) {
    const std::optional<Amount> amount = parse_amount(entry.text(1), entry[2].text(1));
    if (!amount) throw InputError(fmt::format("its template's {} is no quantity", entry.text(1)));
    node.allocatable.set(entry.text(1), *amount);
  }
  return node;
}

std::optional<double> decode_price(std::string_view reply) {
  return if_positive(Message(reply).real(1));
}

dialects::NodeGroupObject::Options decode_options(std::string_view reply) {
  const Message options = Message(reply)[1];
  if (options.integer(6) != 0) throw InputError("it scales only between zero and its largest size");
  return {.utilization_threshold = if_positive(options.real(1)),
          .gpu_utilization_threshold = if_positive(options.real(2)),
          .idle_time = duration_in(options, 8, 3),
          .provision_time = duration_in(options, 10, 5)};
}

}  // namespace muster::clients::grpc_messages
