#pragma once

#include <string>
#include <string_view>

#include <boost/json/value.hpp>

#include "clients/kube/http.h"
#include "dialects/core/pod.h"
#include "dialects/kueue/workload.h"
#include "dialects/object_meta.h"

// Turns pod templates back into JSON, for the writes that edit or create pods. Each template must
// still have its `source`.
namespace muster::dialects {

boost::json::object parse_source(const PodTemplate& pods);

// The template with the selector and tolerations of `edits`, and without scheduling gates.
boost::json::object edited_source(const PodTemplate& pods, const PodEdits& edits);

// A list of the template's spec, exactly as its user wrote it: the API server lets a pod's
// tolerations be added to, but not changed.
boost::json::array spec_list(const PodTemplate& pods, std::string_view field);

// A merge patch that turns `current` into `base` plus `edits`.
boost::json::object template_patch(const PodTemplate& current, const PodTemplate& base,
                                   const PodEdits& edits);

// The `ownerReferences` of a pod with one owner.
boost::json::array owner_references(const OwnerReference& owner, const std::string& api_version,
                                    bool is_controller);

// Creates a pod from a template, after adding whatever else the API server requires of one.
kube::Request create_pod_request(const ObjectMeta& name, boost::json::value pod);

}  // namespace muster::dialects
