#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "clients/http/api_server.h"

namespace muster::http {

struct KubeconfigOptions {
  std::filesystem::path kubeconfig = {};  // --kubeconfig
  std::string context = {};               // --context
  std::filesystem::path service_account = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Looks where kubectl does: the given file, else the files in $KUBECONFIG, else ~/.kube/config,
// else the pod's service account. Throws InputError.
ApiServer find_api_server(const KubeconfigOptions& options);

// Reads a kubeconfig that somebody else has written, so it may name no file and no program. Its
// errors quote none of its credentials.
ApiServer read_untrusted_kubeconfig(std::string_view text);

}  // namespace muster::http
