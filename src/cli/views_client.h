#pragma once

#include <string>

#include "inspect/query.h"
#include "net/client.h"
#include "net/kubeconfig.h"

namespace muster::cli {

struct ViewsAddress {
  net::KubeconfigOptions cluster = {};
  std::string url = {};  // of a Muster on loopback, in place of the way through the API server
};

// Throws InputError.
net::ApiServer find_views(const ViewsAddress& address);

// Returns JSON. It asks again when a standby answers. Throws Declined, with a message for people.
std::string ask_views(const net::ApiServer& server, const inspect::ViewQuery& query);

}  // namespace muster::cli
