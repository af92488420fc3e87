#pragma once

#include <string>

namespace muster::test {

// Each returns a message, which is empty if all is well.
std::string why_host_is_unfit();
std::string missing_node_program();

}  // namespace muster::test
