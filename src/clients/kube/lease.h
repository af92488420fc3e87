#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "model/time.h"

namespace muster::kube {

// A coordination.k8s.io/v1 Lease.
struct Lease {
  // JSON, written back as it was read: its resourceVersion makes a write conditional.
  // Empty when the Lease does not exist.
  std::string metadata;

  struct Spec {
    std::string holder;
    Duration duration = {};
    std::string acquire_time;
    std::string renew_time;
    int64_t transitions = 0;

    bool operator==(const Spec&) const = default;
  } spec;
};

// Throws InputError.
Lease decode_lease(std::string_view json);
std::string encode_lease(const Lease& lease, const std::string& name);

}  // namespace muster::kube
