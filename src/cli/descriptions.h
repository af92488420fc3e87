#pragma once

#include <string>

#include "dialects/muster/gpu_cluster.h"
#include "sim/network.h"

// Parsers for flags whose value is a list such as "racks=4,nodes=8". Both throw
// std::invalid_argument.
namespace muster::cli {

dialects::GpuCluster parse_cluster(const std::string& description);
sim::NetworkModel parse_network_model(const std::string& description);

}  // namespace muster::cli
