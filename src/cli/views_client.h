#pragma once

#include <string>

#include "clients/http/client.h"
#include "clients/http/kubeconfig.h"
#include "service/views/view_query.h"

namespace muster::cli {

struct ViewsAddress {
  http::KubeconfigOptions cluster = {};
  std::string url = {};  // a Muster on loopback, reached directly and not through the API server
};

// Resolves the server that has the views API. Throws InputError.
http::ApiServer find_views(const ViewsAddress& address);

// Returns the answer as JSON, retrying when a standby replica answers. Throws HttpError, with a
// message for the user.
std::string ask_views(const http::ApiServer& server, const views::ViewQuery& query);

}  // namespace muster::cli
