#pragma once

#include <string>

namespace muster::test {

// Each returns a sentence for people, or nothing if all is well.
std::string why_host_is_unfit();
std::string missing_node_program();

}  // namespace muster::test
