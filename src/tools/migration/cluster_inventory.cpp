#include "tools/migration/cluster_inventory.h"

#include <fmt/format.h>

#include "tools/admin/finding.h"

namespace muster::migration {

using formats::Value;

std::string guard_name(const OtherScheduler& other) {
  return fmt::format("muster-keeps-{}", other.id);
}

bool visit_all(http::Client& client, const Collection& collection, admin::ItemVisitor visit,
               const std::string& fields) {
  const std::string query = fields.empty() ? "" : "?fieldSelector=" + kube::escape(fields);
  const admin::Listed listed = admin::list(client, collection.path() + query, visit);
  if (listed == admin::Listed::Forbidden)
    throw admin::NotAllowed(fmt::format("list {}", collection.plural));
  return listed == admin::Listed::All;
}

// A plain search is exact here: quotes inside a JSON string are escaped, so only a real field can
// match.
bool names_scheduler(std::string_view spec, std::string_view scheduler) {
  return spec.find(fmt::format(R"("schedulerName":"{}")", scheduler)) != std::string::npos;
}

bool has_gate(std::string_view spec, std::string_view gate) {
  return spec.find(fmt::format(R"({{"name":"{}"}})", gate)) != std::string::npos;
}

bool converts_by_webhook(const Value& crd) {
  return crd["spec"]["conversion"]["strategy"].text() == "Webhook";
}

std::string storage_version(const Value& crd) {
  for (const Value& version : crd["spec"]["versions"].items()) {
    if (version["storage"].boolean() == true) return version["name"].text();
  }
  return {};
}

std::vector<std::string> finalizers_of(const OtherScheduler& other, const Value& object) {
  std::vector<std::string> names = object["metadata"]["finalizers"].texts();
  std::erase_if(names, [&](const std::string& name) {
    return !other.has_group(name.substr(0, name.find('/')));
  });
  return names;
}

bool VisitedObject::is_live_work() const {
  if (pod) return pod->live();
  if (work) return !work->ended() && !work->metadata.deleting;
  return std::holds_alternative<dialects::CronJob>(object);
}

void ClusterInventory::visit_crds(admin::ItemVisitor visit) {
  visit_all(client_, kCrds, [&](const Value& crd) {
    if (!other_.has_group(crd["spec"]["group"].text())) return;
    if (converts_by_webhook(crd)) versions_[crd["metadata"]["name"].text()] = storage_version(crd);
    visit(crd);
  });
}

void ClusterInventory::visit_objects(const Settings& settings,
                                     absl::FunctionRef<void(const VisitedObject&)> visit) {
  const dialects::Catalog catalog(settings);
  for (dialects::Kind kind : catalog.kinds()) {
    dialects::Object blank = kind.blank({});
    const bool is_work = dialects::as_owner_object(blank) ||
                         std::holds_alternative<dialects::Pod>(blank) ||
                         std::holds_alternative<dialects::CronJob>(blank);
    if (!is_work && !other_.has_group(kind.group)) continue;
    const std::string resource = admin::resource_name(kind.plural, kind.group);
    if (const auto only = versions_.find(resource); only != versions_.end()) {
      if (only->second.empty()) continue;
      kind.versions = {only->second};
    }
    const admin::Listed listed = admin::list(client_, kind, {}, [&](const Value& manifest) {
      dialects::Object object = kind.decode(manifest);
      const std::string collection = admin::collection_path(
          manifest["apiVersion"].text(), manifest["metadata"]["namespace"].text(), kind.plural);
      visit({kind, manifest, object, std::get_if<dialects::Pod>(&object),
             dialects::as_owner_object(object), target_in(collection, kind.name, manifest)});
    });
    if (listed == admin::Listed::Forbidden) throw admin::NotAllowed("list " + resource);
  }
}

}  // namespace muster::migration
