#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "clients/http/client.h"
#include "formats/value.h"

namespace muster::install {

enum class InstallResult {
  Created,
  Updated,
  Unchanged,
  Foreign,  // someone else installed it, so it was left alone
};

// Returns text such as "created" or "left alone (installed by someone else)".
std::string_view describe(InstallResult outcome);

struct InstalledCrd {
  std::string name;
  InstallResult outcome;
};

// Whether Muster installed the CRD.
bool is_musters(const formats::Value& crd);

// The files of deploy/crds, as YAML documents.
std::string_view crd_manifests();

// Creates the CRDs that are missing, and updates the ones that Muster created. Returns once all are
// served. Throws std::runtime_error with a message for people.
std::vector<InstalledCrd> install_crds(http::Client& client,
                                       std::string_view manifests = crd_manifests());

}  // namespace muster::install
