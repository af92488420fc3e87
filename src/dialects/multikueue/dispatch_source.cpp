#include "dialects/multikueue/dispatch_source.h"

#include "dialects/fields.h"
#include "dialects/multikueue/objects.h"
#include "dialects/selector.h"
#include "dialects/volcano/group.h"

namespace muster::dialects {

using formats::Value;

bool is_dispatchable_kind(const ApiResource& api) {
  return !api.managed_by_at.empty() || api.type == volcano::kJobType;
}

void add_dispatch_source(const Value& object, OwnerObject& work) {
  DispatchSource dispatch_source{object.json(), object["status"] ? object["status"].json() : "{}"};
  capture_error(dispatch_source.error, [&] {
    Value manager = object;
    const FieldKeys& keys = work.endpoint.api->managed_by_at;
    for (const std::string& key : keys) manager = manager[key];
    work.delegated = !keys.empty() && manager.text() == kDispatchController;

    const Value annotations = object["metadata"]["annotations"];
    dispatch_source.original = annotations[kOriginalAnnotation].text();
    dispatch_source.sent_to = annotations[kSentToAnnotation].text();
    // Assigned twice, so that an unreadable value leaves the safe choice of not requeuing.
    const Value requeues = annotations["muster.dev/requeue-when-lost"];
    dispatch_source.is_requeued_when_lost = !requeues;
    dispatch_source.is_requeued_when_lost = requeues.boolean().value_or(true);
    const Value clusters = annotations["muster.dev/cluster-selector"];
    const std::string selector = clusters.text();
    try {
      dispatch_source.clusters = parse_selector(selector);
    } catch (const formats::InputError& error) {
      clusters.reject(error.what());
    }
  });
  work.dispatch_source = std::make_shared<DispatchSource>(std::move(dispatch_source));
}

}  // namespace muster::dialects
