#pragma once

#include "migration/plan.h"
#include "migration/survey.h"

// The settings of a peer that Muster cannot honour.
namespace muster::migration {

// In the peer's own configuration.
void add_configuration_losses(net::Client& client, const Peer& peer, const Setup& setup,
                              Plan& plan);

// In one of its queues, or a piece of its work.
void add_losses(const Peer& peer, const Seen& seen, Plan& plan);

}  // namespace muster::migration
