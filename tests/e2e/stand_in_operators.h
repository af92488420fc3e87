#pragma once

#include <string>

#include "harness/api.h"

// The real operators need a container runtime. These stand-ins create the same objects, with the
// same labels and owners, and read none of Muster's descriptions.
namespace muster::test {

// A CRD that takes any content.
std::string open_crd(const Kind& kind, bool namespaced = true);

// Makes the children of an object, once. Each pod also gets the label `app`.
void operate(Api& api, const Object& owner, const std::string& app);

}  // namespace muster::test
