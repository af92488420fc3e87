#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/labels.h"
#include "model/resources.h"
#include "model/time.h"

namespace muster {

// Charges one resource as others, such as a slice of a GPU as its memory.
struct Transformation {
  std::string input;
  bool replaces = false;
  std::string multiplied_by = {};
  std::map<std::string, double> outputs = {};  // for each unit of the input; a core is a unit
};

// How a pod's requests become its charge on a queue.
struct Charging {
  std::vector<std::string> excluded_prefixes = {};
  std::vector<Transformation> transformations = {};
  bool ignores_uncovered = false;  // a resource that the queue gives no quota for is then free

  Resources charge_for(const Resources& requests) const;
};

// Between the accounts of one queue.
struct UsageSharing {
  Duration half_life = std::chrono::hours(1);
  // An admission counts at once as if it had run this long, and usage is saved this often.
  Duration interval = std::chrono::minutes(5);
  std::map<std::string, double> weights = {};  // by resource; 1 for any other
};

// For admitted work whose pods do not become ready.
struct Readiness {
  std::optional<Duration> timeout = std::chrono::minutes(30);
  std::optional<Duration> recovery_timeout = std::chrono::minutes(30);
  Duration first_backoff = std::chrono::minutes(1);
  Duration longest_backoff = std::chrono::hours(1);
  std::optional<int> most_retries = {};
  bool keeps_place = false;
};

// The policy, which is the same live and simulated.
struct Settings {
  std::string scheduler_name = "muster";
  std::string scorer = "pack";
  // How long a gang may stay partly placed before it is released.
  Duration gang_timeout = std::chrono::minutes(5);

  bool fair_sharing = false;
  // Whether a queue may be left with a smaller share than the one that evicts its work.
  bool fair_overshoot = true;
  Duration minimum_run_time = {};
  Charging charging = {};
  UsageSharing usage_sharing = {};
  Readiness readiness = {};

  bool queue_required = false;
  // Where work without a queue's label may be given one, or required to have one.
  Selector managed_namespaces = {{"kubernetes.io/metadata.name", Operator::NotIn, {"kube-system"}}};
  // Whether queued work keeps the scheduler that it names, and is handed its nodes.
  bool hand_over = false;
};

}  // namespace muster
