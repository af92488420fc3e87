#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// The part of a cluster that Muster manages while another scheduler keeps the rest.
struct ManagedScope {
  std::vector<std::string> namespaces = {};  // if empty, Muster manages the whole cluster
  std::vector<std::string> queues = {};      // the roots of the managed queue trees

  bool is_on() const { return !namespaces.empty(); }
  // A cluster-scoped object, which has no namespace, is always covered.
  bool covers(std::string_view ns) const {
    return !is_on() || ns.empty() || std::ranges::count(namespaces, ns) > 0;
  }
  bool has_tree(std::string_view root) const {
    return !is_on() || std::ranges::count(queues, root) > 0;
  }
};

}  // namespace muster
