#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "live/requests.h"

// Each write as requests. They are split over files by what they write to.
namespace muster::live {

using Requests = std::vector<kube::Request>;

std::string path_of(std::string_view root, std::string_view plural,
                    const dialects::Metadata& object);
std::string path_at(const dialects::Endpoint& endpoint, const dialects::Metadata& object);
boost::json::object at_version(const dialects::Metadata& object);
boost::json::array encode_conditions(const dialects::Conditions& conditions);
kube::Request merge_patch(std::string path, const boost::json::object& patch);
// Creates the object if need be.
kube::Request apply_object(const std::string& path, const boost::json::object& object);
boost::json::object parse_source(const dialects::PodTemplate& pods);

// kueue_requests.cpp
Requests encode(const control::CreateWorkload& create, const Signature& signature);
Requests encode(const control::SetTerms& change, const Signature& signature);
Requests encode(const control::SetWorkloadStatus& change, const Signature& signature);
Requests encode(const control::DeleteWorkload& removal, const Signature& signature);
Requests encode(const control::SetQueueStatus& change, const Signature& signature);
Requests encode(const control::SetConditions& change, const Signature& signature);

// pod_set_requests.cpp
boost::json::array encode_pod_sets(const std::vector<dialects::PodSetSpec>& sets, size_t most_sets);
// The conditions, the reclaimable pods and, if it is set, the admission.
boost::json::object encode_pod_set_status(const control::SetWorkloadStatus& change);

// pod_requests.cpp
Requests encode(const control::DryRunPod& dry_run, const Signature& signature);
Requests encode(const control::CreatePlaceholder& create, const Signature& signature);

// controller_requests.cpp
Requests encode(const control::SetJobStatus& change, const Signature& signature);
Requests encode(const control::FailPod& failure, const Signature& signature);
Requests encode(const control::LabelNode& change, const Signature& signature);
Requests encode(const control::SetNodeAside& mark, const Signature& signature);
Requests encode(const control::Manage& manage, const Signature& signature);
Requests encode(const control::WriteAbroad& write, const Signature& signature);
Requests encode(const control::MirrorStatus& change, const Signature& signature);

// claim_requests.cpp
Requests encode(const control::EditClaim& edit, const Signature& signature);
Requests encode(const control::NameClaim& name, const Signature& signature);
Requests encode(const control::GiveVolume& give, const Signature& signature);
Requests encode(const control::SelectNode& select, const Signature& signature);

// scaling_requests.cpp
Requests encode(const control::Resize& resize, const Signature& signature);
Requests encode(const control::MarkNode& mark, const Signature& signature);
Requests encode(const control::KeepNode& keep, const Signature& signature);
Requests encode(const control::RequestNodes& request, const Signature& signature);

// template_requests.cpp
boost::json::object edited_source(const dialects::PodTemplate& pods,
                                  const dialects::PodEdits& edits);
kube::Request add_gates(std::string path, const control::SetSuspended& change);
Requests encode(const control::Ungate& ungate, const Signature& signature);
Requests encode(const control::EditJob& edit, const Signature& signature);

}  // namespace muster::live
