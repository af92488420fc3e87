#pragma once

#include <string>
#include <string_view>

#include "dialects/autoscaling/node_group.h"

namespace muster::dialects {

inline constexpr std::string_view kClusterApiGroup = "cluster.x-k8s.io";
inline constexpr std::string_view kDeleteMachine = "cluster.x-k8s.io/delete-machine";

// Decodes a MachineDeployment, MachineSet or MachinePool, without its Machines. `infrastructure` is
// the machine template that it refers to, if that was read.
NodeGroupObject decode_machine_group(const formats::Value& object,
                                     const formats::Value& infrastructure = {});

struct Machine {
  ObjectMeta metadata;
  std::string group = {};  // the key of its node group
  Instance instance = {};
  std::string delete_mark = {};
};

// Throws InputError.
Machine decode_machine(const formats::Value& object);

}  // namespace muster::dialects
