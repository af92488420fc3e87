#include "cli/flags.h"

#include <absl/strings/str_replace.h>

namespace muster::cli {

void add_cluster_flags(CLI::App& command, http::KubeconfigOptions& cluster) {
  command
      .add_option("--kubeconfig", cluster.kubeconfig,
                  "By default $KUBECONFIG, ~/.kube/config or the pod's service account")
      ->type_name("FILE");
  command.add_option("--context", cluster.context, "The kubeconfig's context to use");
}

void add_namespace_flag(CLI::App& command, std::string& ns) {
  command.add_option("-n,--namespace", ns, "By default, that of the kubeconfig's context");
}

void add_examples(CLI::App& command, std::string_view lines) {
  command.footer("Examples:\n  " + absl::StrReplaceAll(std::string(lines), {{"\n", "\n  "}}));
}

}  // namespace muster::cli
