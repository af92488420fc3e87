#include "clients/node_groups/cluster_api.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "dialects/autoscaling/cluster_api.h"

namespace muster::clients {
namespace {

using dialects::Instance;
using dialects::NodeGroupObject;

constexpr Duration kManagementTimeout = std::chrono::seconds(10);
constexpr const char* kOurMark = "muster";

std::string collection_of(const std::string& api_version, std::string_view kind,
                          const std::string& ns) {
  return fmt::format("/apis/{}{}/{}s", api_version,
                     ns.empty() ? "" : "/namespaces/" + kube::escape(ns),
                     kube::escape(absl::AsciiStrToLower(std::string(kind))));
}

kube::Request patch_of(std::string path, const boost::json::object& changes) {
  return {"PATCH", std::move(path), boost::json::serialize(changes), kube::kMergePatch,
          kManagementTimeout};
}

kube::Request marking(const std::string& machines, const std::string& name, bool is_marked) {
  boost::json::object changes;
  boost::json::value& mark = changes["metadata"]
                                 .emplace_object()["annotations"]
                                 .emplace_object()[dialects::kDeleteMachine];
  if (is_marked) mark = kOurMark;
  return patch_of(machines + '/' + kube::escape(name), changes);
}

}  // namespace

ClusterApi::ClusterApi(http::ApiServer server, const AutoscalingSettings& settings)
    : client_(std::move(server), /*retries=*/0),
      ns_(settings.management_namespace),
      cluster_(settings.cluster_name) {}

formats::Value ClusterApi::read(std::string path, formats::JsonParser& parser) {
  const kube::Request request{.path = std::move(path), .timeout = kManagementTimeout};
  const kube::Response response = client_.call(request);
  if (!response.ok() && response.status != 404) throw http::ApiError(request, response);
  return response.ok() ? parser.parse(response.body) : formats::Value();
}

std::string ClusterApi::preferred_version(const std::string& group) {
  formats::JsonParser parser;
  return read("/apis/" + kube::escape(group), parser)["preferredVersion"]["groupVersion"].text();
}

// Reads a group's infrastructure template. Infrastructure providers share an API group, and each
// serves its own versions of it. A missing template is no error here, because the decoder reports
// it for a group that needs one.
formats::Value ClusterApi::infrastructure_of(const formats::Value& group,
                                             formats::JsonParser& parser) {
  const formats::Value reference = group["spec"]["template"]["spec"]["infrastructureRef"];
  if (!reference) return {};
  std::string& known = templates_[group["metadata"]["uid"].text()];
  try {
    const std::string stated = reference[reference["apiGroup"] ? "apiGroup" : "apiVersion"].text();
    formats::JsonParser discovery;
    const formats::Value api =
        read("/apis/" + kube::escape(stated.substr(0, stated.find('/'))), discovery);
    for (const formats::Value& version : api["versions"].items()) {
      const formats::Value found =
          read(collection_of(version["groupVersion"].text(), reference["kind"].text(),
                             group["metadata"]["namespace"].text()) +
                   '/' + kube::escape(reference["name"].text()),
               parser);
      if (!found) continue;
      known = found.json();
      return found;
    }
    return {};
  } catch (const std::runtime_error&) {
    // After a failed read the last template is used. Otherwise nodes that are booting would be
    // hidden, and bought again.
    return known.empty() ? formats::Value() : parser.parse(known);
  }
}

std::vector<NodeGroupObject> ClusterApi::list() {
  std::vector<NodeGroupObject> groups;
  const std::string version = preferred_version(std::string(dialects::kClusterApiGroup));
  if (version.empty()) return groups;
  formats::JsonParser parser;
  formats::JsonParser template_parser;
  for (const char* kind : {"MachineDeployment", "MachineSet", "MachinePool"}) {
    for (const formats::Value& object :
         read(collection_of(version, kind, ns_), parser)["items"].items()) {
      if (!cluster_.empty() && object["spec"]["clusterName"].text() != cluster_) continue;
      if (dialects::decode_machine_group(object).is_scaled)
        groups.push_back(
            dialects::decode_machine_group(object, infrastructure_of(object, template_parser)));
    }
  }
  std::erase_if(templates_, [&](const auto& entry) {
    return std::ranges::none_of(groups,
                                [&](const auto& one) { return one.metadata.uid == entry.first; });
  });
  if (!groups.empty()) add_machines(version, groups);
  return groups;
}

// A Machine that is marked for deletion is leaving only while its group has more Machines than
// replicas.
void ClusterApi::add_machines(const std::string& api_version,
                              std::vector<NodeGroupObject>& groups) {
  formats::JsonParser parser;
  std::map<std::string, std::vector<dialects::Machine>> by_group;
  for (const formats::Value& object :
       read(collection_of(api_version, "Machine", ns_), parser)["items"].items()) {
    dialects::Machine machine = dialects::decode_machine(object);
    if (!machine.metadata.deleting) by_group[machine.group].push_back(std::move(machine));
  }
  wrongly_marked_.clear();
  for (NodeGroupObject& group : groups) {
    std::vector<dialects::Machine>& machines = by_group[group.key()];
    if (!machines.empty()) group.instances.clear();
    for (dialects::Machine& machine : machines) {
      if (!machine.delete_mark.empty() && std::ssize(machines) > group.target) {
        machine.instance.state = Instance::State::Leaving;
      } else if (machine.delete_mark == kOurMark) {
        wrongly_marked_[group.key()].push_back(machine.metadata.name);
      }
      group.instances.push_back(std::move(machine.instance));
    }
  }
}

NodeGroupProvider::ResizeResult ClusterApi::set_replicas(const std::string& path,
                                                         const dialects::NodeGroupResize& change) {
  using enum ResizeResult::Kind;
  formats::JsonParser parser;
  const formats::Value scale = read(path, parser);
  if (!scale || scale["spec"]["replicas"].integer().value_or(0) != change.from)
    return {Outdated, "its size has changed"};
  const kube::Response response = client_.call(patch_of(
      path, {{"metadata", boost::json::object{{"resourceVersion",
                                               scale["metadata"]["resourceVersion"].text()}}},
             {"spec", boost::json::object{{"replicas", change.to}}}}));
  if (response.ok()) return {};
  if (response.status == 409 || response.status == 429) return {Outdated, kube::describe(response)};
  return {response.status / 100 == 4 ? Refused : Unknown, kube::describe(response)};
}

// Lowering the replicas removes the marked Machines first, so exactly the right ones must be
// marked.
NodeGroupProvider::ResizeResult ClusterApi::resize(const dialects::ObjectMeta& group,
                                                   const dialects::NodeGroupResize& change) {
  const std::string machines = collection_of(change.api_version, "Machine", group.ns);
  for (const std::string& name : wrongly_marked_[change.kind + '/' + group.key()])
    client_.require(marking(machines, name, false));
  for (const Instance& instance : change.leaving)
    client_.require(marking(machines, instance.id, true));
  ResizeResult resize_result = set_replicas(
      fmt::format("{}/{}/scale", collection_of(change.api_version, change.kind, group.ns),
                  kube::escape(group.name)),
      change);
  if (resize_result.kind == ResizeResult::Kind::Outdated ||
      resize_result.kind == ResizeResult::Kind::Refused) {
    for (const Instance& instance : change.leaving)
      client_.call(marking(machines, instance.id, false));
  }
  return resize_result;
}

}  // namespace muster::clients
