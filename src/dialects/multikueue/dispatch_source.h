#pragma once

#include <string>
#include <string_view>

#include "dialects/owner_object.h"

namespace muster::dialects {

// On a copy: the uid of the object on the manager. Muster touches nothing there that lacks it.
inline constexpr std::string_view kOriginalAnnotation = "muster.dev/original";
// And the MultiKueueCluster that it was sent to, since two may lead to one worker.
inline constexpr std::string_view kSentToAnnotation = "muster.dev/sent-to";

// What is kept of an object that can be sent to another cluster, or that is such a copy.
struct DispatchSource {
  std::string manifest;  // all of it, as JSON
  std::string status;    // likewise
  std::string original = {};
  std::string sent_to = {};
  Selector clusters = {};
  bool is_requeued_when_lost = true;
  std::string error = {};
};

// Its own controller must have a way to leave it alone, unless that controller is Muster.
bool is_dispatchable_kind(const ApiResource& api);
void add_dispatch_source(const formats::Value& object, OwnerObject& work);

}  // namespace muster::dialects
