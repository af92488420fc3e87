#include "tools/admin/pauses.h"

#include <algorithm>

#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <fmt/format.h>

#include "formats/text.h"
#include "tools/admin/finding.h"
#include "tools/admin/leases.h"

namespace muster::admin {

std::string find_own_namespace(http::Client& client) {
  const std::vector<LeaseInfo> leases = list_own_leases(client).value_or(std::vector<LeaseInfo>());
  // One live Lease is chosen over any number of expired ones.
  if (leases.size() > 1 && leases[0].is_live == leases[1].is_live) {
    throw std::runtime_error(
        fmt::format("found the Leases {} and {}; choose with --lease-namespace", leases[0].key(),
                    leases[1].key()));
  }
  return leases.empty() ? "kube-system" : leases[0].ns;
}

std::string set_pause(http::Client& client, const std::string& ns, std::string_view what,
                      bool pauses, const WaitOptions& wait) {
  const std::string path =
      fmt::format("{}/{}", collection_path("v1", ns, "configmaps"), dialects::kBrakeName);
  const auto read = [&] {
    const std::optional<std::string> text = read_object(client, path, "configmaps in " + ns);
    formats::JsonParser parser;
    return text ? dialects::decode_brake(parser.parse(*text)) : dialects::BrakeObject{};
  };
  // Each field has a field manager of its own, so that applying one leaves the others as they are.
  const auto apply = [&](std::string_view field, std::string_view value) {
    const boost::json::object body = {
        {"apiVersion", "v1"},
        {"kind", "ConfigMap"},
        {"metadata", boost::json::object{{"name", dialects::kBrakeName}}},
        {"data", boost::json::object{{field, value}}}};
    client.require({"PATCH", fmt::format("{}?fieldManager=muster-{}&force=true", path, field),
                    boost::json::serialize(body), "application/apply-patch+yaml"});
  };
  const dialects::BrakeObject before = read();
  if (before.is_newer) throw std::runtime_error(before.error);
  if (what == kSetAside) {
    apply("crashes", "{}");
    return "resumed: " + formats::counted(std::ssize(before.crashes), "workload");
  }
  apply(what, pauses ? "Paused" : "Running");
  bool Pauses::* const field =
      std::ranges::find(kPausable, what, [](const auto& one) { return one.first; })->second;
  wait.wait_for(fmt::format("a Muster in {} to confirm it, though it is saved", ns),
                [&] { return read().in_force.*field == pauses; });
  return pauses ? "paused" : "resumed";
}

}  // namespace muster::admin
