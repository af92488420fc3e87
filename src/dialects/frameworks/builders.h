#pragma once

#include <vector>

#include <boost/json/value.hpp>

#include "dialects/frameworks/framework_job.h"

// Builds the pod templates of kinds that do not contain them directly. All throw InputError.
namespace muster::dialects {

// For Spark and Flink, which state the size and number of their pods in their own settings. The
// role's name selects the pods.
void build_template(TemplateBuilder builder, const PathContext& context, Role& role);
void build_spark_role(const FieldRef& application, Role& role);
void build_flink_role(const FieldRef& deployment, Role& role);

// Completes and decodes a built template. It must satisfy the API server, because it is copied into
// Workloads and ProvisioningRequests.
PodTemplate decode_built(boost::json::value pod_template);

PodTemplate executor_template(const Pod& driver);

// The roles of all the components of an AppWrapper.
std::vector<Role> decode_app_wrapper_roles(const JobKinds& kinds, const FieldRef& wrapper);

// Splits a leader role and a worker role by the rule. Does nothing unless there are two roles.
void divide_into_sub_groups(const SubGroupRule& rule, const PathContext& context,
                            std::vector<Role>& roles);

}  // namespace muster::dialects
