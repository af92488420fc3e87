#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "service/requests.h"

// Each write as requests. They are split over files by what they write to.
namespace muster::service {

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
Requests encode(const controllers::CreateWorkload& create, const WriteContext& context);
Requests encode(const controllers::PatchWorkloadSpec& change, const WriteContext& context);
Requests encode(const controllers::SetWorkloadStatus& change, const WriteContext& context);
Requests encode(const controllers::DeleteWorkload& removal, const WriteContext& context);
Requests encode(const controllers::SetQueueStatus& change, const WriteContext& context);
Requests encode(const controllers::SetConditions& change, const WriteContext& context);

// pod_set_requests.cpp
boost::json::array encode_pod_sets(const std::vector<dialects::PodSetSpec>& sets, size_t most_sets);
// The conditions, the reclaimable pods and, if it is set, the admission.
boost::json::object encode_pod_set_status(const controllers::SetWorkloadStatus& change);

// pod_requests.cpp
Requests encode(const controllers::DryRunPod& dry_run, const WriteContext& context);
Requests encode(const controllers::CreatePlaceholder& create, const WriteContext& context);

// controller_requests.cpp
Requests encode(const controllers::SetJobStatus& change, const WriteContext& context);
Requests encode(const controllers::FailPod& failure, const WriteContext& context);
Requests encode(const controllers::LabelNode& change, const WriteContext& context);
Requests encode(const controllers::SetNodeAside& mark, const WriteContext& context);
Requests encode(const controllers::GenericWrite& generic_write, const WriteContext& context);
Requests encode(const controllers::WorkerWrite& write, const WriteContext& context);
Requests encode(const controllers::MirrorStatus& change, const WriteContext& context);

// claim_requests.cpp
Requests encode(const controllers::EditResourceClaim& edit, const WriteContext& context);
Requests encode(const controllers::SetExtendedClaim& name, const WriteContext& context);
Requests encode(const controllers::BindVolume& give, const WriteContext& context);
Requests encode(const controllers::SetSelectedNode& select, const WriteContext& context);

// scaling_requests.cpp
Requests encode(const controllers::ResizeNodeGroup& resize, const WriteContext& context);
Requests encode(const controllers::ToggleScaleDownTaint& mark, const WriteContext& context);
Requests encode(const controllers::SetScaleDownDisabled& keep, const WriteContext& context);
Requests encode(const controllers::CreateProvisioningRequest& request, const WriteContext& context);

// template_requests.cpp
boost::json::object edited_source(const dialects::PodTemplate& pods,
                                  const dialects::PodEdits& edits);
kube::Request add_gates(std::string path, const controllers::SetSuspended& change);
Requests encode(const controllers::Ungate& ungate, const WriteContext& context);
Requests encode(const controllers::EditJob& edit, const WriteContext& context);

}  // namespace muster::service
