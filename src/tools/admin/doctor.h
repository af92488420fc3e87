#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/admin/finding.h"
#include "tools/admin/permissions.h"

namespace muster::admin {

struct DoctorOptions {
  std::string lease_namespace = {};            // by default, wherever the Lease is
  std::optional<ServiceAccount> account = {};  // by default, that of the Lease's holder
  std::string dry_run_namespace = "default";
};

struct Check {
  std::string name;
  Finding finding;
};

// Runs every check of `muster doctor`, and changes nothing. Throws http::ApiError if the API server
// does not answer or does not know the user.
std::vector<Check> run_checks(http::Client& client, const DoctorOptions& options);

// Returns a line for each check.
std::string to_text(const std::vector<Check>& checks);

}  // namespace muster::admin
