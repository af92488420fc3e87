#include "tools/admin/nodes.h"

namespace muster::admin {

ObjectFinder node_finder(http::Client& client, const dialects::Catalog& catalog) {
  return {client, "", "node", {&kind_named(catalog, "", "Node")}};
}

std::string return_to_service(http::Client& client, const FoundObject& node) {
  const dialects::NodeConditions& conditions =
      std::get<dialects::NodeObject>(node.object).conditions;
  const std::string fault =
      conditions.fault.empty() ? "" : "; its condition " + conditions.fault + " keeps work off it";
  if (conditions.set_aside_until == Time{}) return "is not set aside" + fault;
  const boost::json::object annotations = {{dialects::kSetAsideAnnotation, nullptr}};
  patch(client, node, {{"metadata", boost::json::object{{"annotations", annotations}}}});
  return "resumed" + fault;
}

}  // namespace muster::admin
