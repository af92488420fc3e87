#pragma once

#include <string>

#include "clients/http/client.h"
#include "clients/http/kubeconfig.h"
#include "service/views/view_query.h"

namespace muster::cli {

struct ViewsAddress {
  http::KubeconfigOptions cluster = {};
  std::string url = {};  // of a Muster on loopback, in place of the way through the API server
};

// Throws InputError.
http::ApiServer find_views(const ViewsAddress& address);

// Returns JSON. It asks again when a standby answers. Throws Declined, with a message for people.
std::string ask_views(const http::ApiServer& server, const views::ViewQuery& query);

}  // namespace muster::cli
