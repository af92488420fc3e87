#pragma once

#include <filesystem>
#include <string>

#include "net/api_server.h"

namespace muster::net {

struct KubeconfigOptions {
  std::filesystem::path kubeconfig = {};  // --kubeconfig
  std::string context = {};               // --context
  std::filesystem::path service_account = "/var/run/secrets/kubernetes.io/serviceaccount";
};

// Looks where kubectl does: the given file, else the files in $KUBECONFIG, else ~/.kube/config,
// else the service account of the pod that we run in. Throws InputError.
ApiServer find_api_server(const KubeconfigOptions& options);

}  // namespace muster::net
