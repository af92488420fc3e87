#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <boost/json/value.hpp>

#include "live/requests.h"

// Each write as requests. They are split over three files by what they write to.
namespace muster::live {

using Requests = std::vector<kube::Request>;

std::string path_of(std::string_view root, std::string_view plural,
                    const dialects::Metadata& object);
boost::json::object at_version(const dialects::Metadata& object);
kube::Request merge_patch(std::string path, const boost::json::object& patch);
boost::json::object parse_source(const dialects::PodTemplate& pods);

// kueue_requests.cpp
Requests encode(const control::CreateWorkload& create, const Signature& signature);
Requests encode(const control::SetTerms& change, const Signature& signature);
Requests encode(const control::SetWorkloadStatus& change, const Signature& signature);
Requests encode(const control::DeleteWorkload& removal, const Signature& signature);
Requests encode(const control::SetQueueStatus& change, const Signature& signature);

// template_requests.cpp
Requests encode(const control::Ungate& ungate, const Signature& signature);
Requests encode(const control::EditJob& edit, const Signature& signature);

}  // namespace muster::live
