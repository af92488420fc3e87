#pragma once

#include <string>
#include <string_view>

#include "dialects/owner_object.h"

namespace muster::dialects {

// On a copy: the uid of the original on the manager. Muster changes no object on a worker without
// it.
inline constexpr std::string_view kOriginalAnnotation = "muster.dev/original";
// On a copy: the MultiKueueCluster that it was sent to, since two may point at one worker.
inline constexpr std::string_view kSentToAnnotation = "muster.dev/sent-to";

// The raw form of an object that can be dispatched to a worker, or that is a copy on one.
struct DispatchSource {
  std::string manifest;  // the whole object, as JSON
  std::string status;    // as JSON
  std::string original = {};
  std::string sent_to = {};
  Selector clusters = {};
  bool is_requeued_when_lost = true;
  std::string error = {};
};

// A kind can be dispatched if `managedBy` can turn its controller off, or if Muster is its
// controller.
bool is_dispatchable_kind(const ApiResource& api);
void add_dispatch_source(const formats::Value& object, OwnerObject& work);

}  // namespace muster::dialects
