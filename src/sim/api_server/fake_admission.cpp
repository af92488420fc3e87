#include "sim/api_server/fake_admission.h"

#include <variant>

namespace muster::sim {

void FakeAdmission::on_change(const dialects::Object& object, bool exists) {
  exists ? queues_.set(object) : queues_.remove(object);
  const auto record = [&](const auto* source) {
    if (source) exists ? pod_defaults_.set(*source) : pod_defaults_.remove(*source);
  };
  record(std::get_if<dialects::PriorityClass>(&object));
  record(std::get_if<dialects::RuntimeClass>(&object));
  record(std::get_if<dialects::LimitRange>(&object));
}

void FakeAdmission::apply_pod_webhook(dialects::Pod& pod) const {
  const dialects::Defaulting defaulting = dialects::defaulting_for(pod, settings_);
  if (!defaulting.scheduler.empty()) pod.spec.common.edit().scheduler = defaulting.scheduler;
  pod.spec.common.edit().has_admission_gate |= defaulting.holds;
}

void FakeAdmission::apply_pod_defaults(dialects::Pod& pod) const {
  pod_defaults_.apply(pod.spec, pod.metadata.ns);
}

dialects::PodTemplate FakeAdmission::with_defaults(const dialects::Pod& pod) const {
  dialects::PodTemplate spec = pod.spec;
  pod_defaults_.apply(spec, pod.metadata.ns);
  return spec;
}

bool FakeAdmission::is_multikueue_check(const std::string& name) const {
  return queues_.multikueue_config_of(name) != nullptr;
}

}  // namespace muster::sim
