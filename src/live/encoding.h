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
                    const dialects::ObjectMeta& object);
std::string path_at(const dialects::ApiEndpoint& endpoint, const dialects::ObjectMeta& object);
boost::json::object at_version(const dialects::ObjectMeta& object);
boost::json::array encode_conditions(const dialects::Conditions& conditions);
kube::Request merge_patch(std::string path, const boost::json::object& patch);
// Creates the object if need be.
kube::Request apply_object(const std::string& path, const boost::json::object& object);
boost::json::object parse_source(const dialects::PodTemplate& pods);

// kueue_requests.cpp
Requests encode(const control::CreateWorkload& create, const WriteContext& context);
Requests encode(const control::PatchWorkloadSpec& change, const WriteContext& context);
Requests encode(const control::SetWorkloadStatus& change, const WriteContext& context);
Requests encode(const control::DeleteWorkload& removal, const WriteContext& context);
Requests encode(const control::SetQueueStatus& change, const WriteContext& context);
Requests encode(const control::SetConditions& change, const WriteContext& context);

// pod_set_requests.cpp
boost::json::array encode_pod_sets(const std::vector<dialects::PodSetSpec>& sets, size_t most_sets);
// The conditions, the reclaimable pods and, if it is set, the admission.
boost::json::object encode_pod_set_status(const control::SetWorkloadStatus& change);

// pod_requests.cpp
Requests encode(const control::DryRunPod& dry_run, const WriteContext& context);
Requests encode(const control::CreatePlaceholder& create, const WriteContext& context);

// controller_requests.cpp
Requests encode(const control::SetJobStatus& change, const WriteContext& context);
Requests encode(const control::FailPod& failure, const WriteContext& context);
Requests encode(const control::LabelNode& change, const WriteContext& context);
Requests encode(const control::SetNodeAside& mark, const WriteContext& context);
Requests encode(const control::GenericWrite& generic_write, const WriteContext& context);
Requests encode(const control::WorkerWrite& write, const WriteContext& context);
Requests encode(const control::MirrorStatus& change, const WriteContext& context);

// claim_requests.cpp
Requests encode(const control::EditResourceClaim& edit, const WriteContext& context);
Requests encode(const control::SetExtendedClaim& name, const WriteContext& context);
Requests encode(const control::BindVolume& give, const WriteContext& context);
Requests encode(const control::SetSelectedNode& select, const WriteContext& context);

// scaling_requests.cpp
Requests encode(const control::ResizeNodeGroup& resize, const WriteContext& context);
Requests encode(const control::ToggleScaleDownTaint& mark, const WriteContext& context);
Requests encode(const control::SetScaleDownDisabled& keep, const WriteContext& context);
Requests encode(const control::CreateProvisioningRequest& request, const WriteContext& context);

// template_requests.cpp
boost::json::object edited_source(const dialects::PodTemplate& pods,
                                  const dialects::PodEdits& edits);
kube::Request add_gates(std::string path, const control::SetSuspended& change);
Requests encode(const control::Ungate& ungate, const WriteContext& context);
Requests encode(const control::EditJob& edit, const WriteContext& context);

}  // namespace muster::live
