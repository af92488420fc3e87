#pragma once

#include <string>
#include <vector>

#include <boost/json/value.hpp>

#include "dialects/frameworks/framework_job.h"
#include "dialects/volcano/cron_job.h"
#include "dialects/volcano/job.h"
#include "dialects/volcano/objects.h"

// The manifests that Volcano's controllers create. Each is in its owner's namespace, and its name
// is derived from the owner's, so that it cannot be created twice.
namespace muster::dialects::volcano {

struct ChildManifest {
  std::string api_version;
  std::string plural;
  std::string name;
  boost::json::value manifest;
  std::string changing_field = {};  // the field to update when the Job is resized
};

std::string pod_name(const std::string& job, const std::string& task, int index);
std::string group_name(const ObjectMeta& job);

// A manifest with only its kind, name and owner.
ChildManifest new_child(const FrameworkJob& owner, const std::string& api_version,
                        const std::string& kind, const std::string& plural,
                        const std::string& name);

// Builds the PodGroup, the pods and the other objects of one Job.
class JobChildren {
 public:
  explicit JobChildren(const FrameworkJob& framework);

  ChildManifest group(bool is_admitted) const;
  // The objects that must exist before the pods. Each call generates new keys for the SSH Secret.
  std::vector<ChildManifest> prerequisites() const;
  ChildManifest pod(size_t task, int index) const;

 private:
  void add_volumes(boost::json::value& pod) const;

  const FrameworkJob& framework_;
  const VolcanoJob& job_;
  formats::JsonParser parser_;
  formats::Value source_;
};

// Both throw InputError.
ChildManifest job_of(const JobFlow& flow, const JobFlow::Step& step,
                     const JobTemplate& job_template);
ChildManifest job_of(const VolcanoCronJob& cron, Time scheduled);

}  // namespace muster::dialects::volcano
