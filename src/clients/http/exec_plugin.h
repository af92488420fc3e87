#pragma once

#include <filesystem>
#include <memory>

#include "clients/http/api_server.h"
#include "clients/http/credentials.h"
#include "formats/value.h"

namespace muster::http {

// Decodes the ExecCredential that a plugin printed. Throws InputError.
ClientIdentity identity_in(const std::string& output, const std::string& api_version);

// Returns credentials from the program that a kubeconfig's `exec` names. `folder` holds that
// kubeconfig, and `cluster` is the entry that `server` came from. Throws InputError.
std::shared_ptr<Credentials> plugin_credentials(const formats::Value& exec,
                                                const std::filesystem::path& folder,
                                                const ApiServer& server,
                                                const formats::Value& cluster);

}  // namespace muster::http
