#pragma once

#include <vector>

#include <boost/json/value.hpp>

#include "dialects/frameworks/framework_job.h"

// Templates that an object does not hold as such. All throw InputError.
namespace muster::dialects {

// For Spark and Flink, which state the size and the number of their pods in their own words. The
// role's name says which pods are meant.
void build_template(TemplateBuilder builder, const PathContext& context, Role& role);
void build_spark_role(const FieldRef& application, Role& role);
void build_flink_role(const FieldRef& deployment, Role& role);

// Adds what the API server requires of a pod, since the template goes into Workloads and
// ProvisioningRequests.
PodTemplate decode_built(boost::json::value pod_template);

PodTemplate executor_template(const Pod& driver);

// The roles of all that an AppWrapper holds.
std::vector<Role> decode_app_wrapper_roles(const JobKinds& kinds, const FieldRef& wrapper);

// Takes a leader and its workers. Throws InputError.
void divide_into_sub_groups(const SubGroupRule& rule, const PathContext& context,
                            std::vector<Role>& roles);

}  // namespace muster::dialects
