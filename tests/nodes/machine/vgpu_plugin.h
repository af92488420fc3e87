#pragma once

#include <string>

#include "clients/http/api_server.h"
#include "nodes/machine/device_plugin.h"

namespace muster::test {

// Offers shares of the node's GPUs as volcano.sh/vgpu-number, and finds them in the pods'
// annotations as Volcano's plugin does. A container finds its own in $VGPUS, as in "gpu0=4000" for
// so many MiB. It is left to a test to register the cards on the node.
DevicePlugin::Offer offer_vgpus(std::string node, http::ApiServer server);

}  // namespace muster::test
