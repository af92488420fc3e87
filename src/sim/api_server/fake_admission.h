#pragma once

#include <string>

#include "dialects/catalog.h"
#include "dialects/kueue/queues.h"
#include "dialects/muster/defaulting.h"
#include "scheduler/cache/pod_defaults.h"

namespace muster::sim {

// Stands in for Muster's webhook, and for the admission plugins that apply priority classes,
// runtime classes and LimitRanges to a new pod.
class FakeAdmission {
 public:
  FakeAdmission(const Settings& settings, const dialects::JobKinds& job_kinds)
      : settings_(settings), job_kinds_(job_kinds), queues_(settings), pod_defaults_(settings) {}

  // Keeps the queues, classes and LimitRanges up to date, and ignores other kinds.
  void on_change(const dialects::Object& object, bool exists);

  // Edits a new Job or framework's job as the webhook does. Returns whether it must be suspended.
  template <typename Work>
  bool apply_webhook(Work& work) const {
    const std::string& ns = work.metadata.ns;
    const bool holds =
        dialects::apply_defaults(work, settings_, queues_.unlabelled_policy(ns), job_kinds_);
    work.delegated |=
        holds && work.dispatch_source && queues_.route(ns, work.queue_request.queue).dispatches;
    return holds;
  }

  // Gives a new pod the webhook's scheduler name and scheduling gate.
  void apply_pod_webhook(dialects::Pod& pod) const;

  void apply_pod_defaults(dialects::Pod& pod) const;
  // The pod's spec as `apply_pod_defaults` would leave it.
  dialects::PodTemplate with_defaults(const dialects::Pod& pod) const;

  // Whether the AdmissionCheck of this name is the one that dispatches to worker clusters.
  bool is_multikueue_check(const std::string& name) const;

 private:
  const Settings& settings_;
  const dialects::JobKinds& job_kinds_;
  dialects::KueueQueues queues_;
  cache::PodDefaults pod_defaults_;
};

}  // namespace muster::sim
