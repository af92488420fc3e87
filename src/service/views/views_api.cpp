#include "service/views/views_api.h"

#include <boost/json/serialize.hpp>

#include "service/views/json.h"
#include "service/views/lists.h"

namespace muster::views {
namespace {

std::string with_notices(boost::json::object body, const std::vector<std::string>& notices) {
  body["notices"] = encode_strings(notices);
  return boost::json::serialize(body);
}

}  // namespace

std::string ViewsApi::answer(const ViewQuery& query, const MayRead& may_read) {
  if (query.route == "plans" || query.route.starts_with("explanations/")) {
    boost::json::object body =
        query.route == "plans" ? plan(query, may_read) : explain(query, may_read);
    std::vector<std::string> notices;
    run_on_loop_([&](loop::Scheduler& scheduler, Time) { notices = scheduler.notices(); });
    return with_notices(std::move(body), notices);
  }
  const std::shared_ptr<const StatusSnapshot> snapshot = publisher_.latest();
  std::optional<boost::json::object> body = list_for(query, *snapshot, may_read);
  if (query.route == "overview")
    body.emplace(overview_of(*snapshot))["history"] = publisher_.history();
  if (!body) throw HttpError(404, "there is no such view");
  body->emplace("time", encode_time(snapshot->time));
  return with_notices(std::move(*body), snapshot->notices);
}

}  // namespace muster::views
