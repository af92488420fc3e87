#pragma once

#include <string>

#include "dialects/volcano/job.h"

namespace muster::dialects::volcano {

// Throws InputError.
VolcanoJobStatus decode_status(const formats::Value& status);
std::string encode_status(const VolcanoJob& job, const VolcanoJobStatus& status, Time created);

// The last action that was taken on a Job. The status has no field for it, so it is stored as the
// state's message, "TARGET after CAUSE", from which a restarted Muster resumes the action.
struct ActionRecord {
  std::string target;  // the name of the Job, of a task or of a pod
  std::string cause;
};

std::string encode_action_record(const ActionRecord& record);
// The cause is empty for a message of any other form.
ActionRecord decode_action_record(const std::string& message);

}  // namespace muster::dialects::volcano
