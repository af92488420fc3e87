#include "dialects/dispatch/passport.h"

#include "dialects/dispatch/multikueue.h"
#include "dialects/fields.h"
#include "dialects/selector.h"
#include "dialects/volcano/group.h"

namespace muster::dialects {

using objects::Value;

bool can_travel(const Api& api) {
  return !api.managed_by_at.empty() || api.type == volcano::kJobType;
}

void add_passport(const Value& object, Submission& work) {
  Passport passport{object.json(), object["status"] ? object["status"].json() : "{}"};
  note_problem(passport.problem, [&] {
    Value manager = object;
    const Keys& way = work.endpoint.api->managed_by_at;
    for (const std::string& key : way) manager = manager[key];
    work.delegated = !way.empty() && manager.text() == kDispatchController;

    const Value annotations = object["metadata"]["annotations"];
    passport.original = annotations[kOriginalAnnotation].text();
    passport.sent_to = annotations[kSentToAnnotation].text();
    // Set first, so that a value that cannot be read errs on the safe side.
    const Value requeues = annotations["muster.dev/requeue-when-lost"];
    passport.is_requeued_when_lost = !requeues;
    passport.is_requeued_when_lost = requeues.boolean().value_or(true);
    const Value clusters = annotations["muster.dev/cluster-selector"];
    const std::string selector = clusters.text();
    try {
      passport.clusters = parse_selector(selector);
    } catch (const objects::InputError& error) {
      clusters.reject(error.what());
    }
  });
  work.passport = std::make_shared<Passport>(std::move(passport));
}

}  // namespace muster::dialects
