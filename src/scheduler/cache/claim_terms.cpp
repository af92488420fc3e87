#include "scheduler/cache/claim_terms.h"

namespace muster::cache {
namespace {

PodFilter mark_user(const std::string& label, Labels& labels) {
  labels.set(label, "used");
  return {.labels = {{label, Operator::In, {"used"}}}};
}

}  // namespace

void keep_on_one_node(const std::string& label, PodShape& shape, Labels& labels) {
  shape.inter_pod_terms.push_back(
      {.topology_key = std::string(kHostnameLabel), .pods = mark_user(label, labels)});
}

// An anti-affinity term without a topology key treats the whole cluster as one domain.
void allow_one_pod(const std::string& label, PodShape& shape, Labels& labels) {
  shape.inter_pod_terms.push_back(
      {.kind = InterPodTerm::Kind::AntiAffinity, .pods = mark_user(label, labels)});
}

}  // namespace muster::cache
