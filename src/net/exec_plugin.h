#pragma once

#include <filesystem>
#include <memory>

#include "net/api_server.h"
#include "net/credentials.h"
#include "objects/value.h"

namespace muster::net {

// Reads what a plugin printed. Throws InputError.
ClientIdentity identity_in(const std::string& output, const std::string& api_version);

// Credentials from the program that a kubeconfig's `exec` names. `folder` holds that kubeconfig,
// and `cluster` is the entry that `server` came from. Throws InputError.
std::shared_ptr<Credentials> plugin_credentials(const objects::Value& exec,
                                                const std::filesystem::path& folder,
                                                const ApiServer& server,
                                                const objects::Value& cluster);

}  // namespace muster::net
