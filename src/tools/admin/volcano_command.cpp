#include "tools/admin/volcano_command.h"

#include <absl/cleanup/cleanup.h>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

namespace muster::admin {

void give_command(http::Client& client, const FoundObject& target, std::string_view action,
                  const WaitOptions& wait,
                  absl::FunctionRef<bool(const dialects::Object& target)> is_obeyed) {
  constexpr const char* kVersion = "bus.volcano.sh/v1alpha1";
  const dialects::ObjectMeta& metadata = target.metadata();
  const boost::json::object command = {{"apiVersion", kVersion},
                                       {"kind", "Command"},
                                       {"metadata", {{"generateName", "muster-"}}},
                                       {"action", action},
                                       {"target",
                                        {{"apiVersion", target.api_version},
                                         {"kind", target.kind->name},
                                         {"name", metadata.name},
                                         {"uid", metadata.uid}}}};
  // A Command for a Queue counts only in the namespace `default`.
  const std::string commands =
      collection_path(kVersion, metadata.ns.empty() ? "default" : metadata.ns, "commands");
  formats::JsonParser parser;
  const std::string created = client.require({"POST", commands, boost::json::serialize(command)});
  const kube::Request withdrawal{"DELETE",
                                 commands + '/' + parser.parse(created)["metadata"]["name"].text()};
  const absl::Cleanup withdraw = [&] { client.call(withdrawal); };
  wait.wait_for(fmt::format("the Command {} to be obeyed", action),
                [&] { return is_obeyed(read_again(client, target)); });
}

}  // namespace muster::admin
