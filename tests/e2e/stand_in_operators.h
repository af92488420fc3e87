#pragma once

#include <string>

#include "harness/api.h"

// The operators need a container runtime. These make what they make, with their labels and owners,
// and read none of Muster's descriptions.
namespace muster::test {

// A CRD that takes any content.
std::string open_crd(const Kind& kind, bool namespaced = true);

// Makes the children of an object, once. Each pod also gets the label `app`.
void operate(Api& api, const Object& owner, const std::string& app);

}  // namespace muster::test
