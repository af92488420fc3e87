#include "inspect/answers.h"

#include <boost/json/serialize.hpp>

#include "inspect/lists.h"

namespace muster::inspect {

std::string Answers::answer(const Query& query, const MayRead& may_read) {
  if (query.route == "plans") return boost::json::serialize(plan(query, may_read));
  if (query.route.starts_with("explanations/"))
    return boost::json::serialize(explain(query, may_read));
  const std::shared_ptr<const Edition> edition = gazette_.latest();
  std::optional<boost::json::object> body = list_for(query, *edition, may_read);
  if (query.route == "overview")
    body.emplace(overview_of(*edition))["history"] = gazette_.history();
  if (!body) throw Declined(404, "there is no such view");
  body->emplace("time", encode_time(edition->time));
  return boost::json::serialize(*body);
}

}  // namespace muster::inspect
