#pragma once

#include <functional>
#include <string>

#include "service/http/listener.h"

namespace muster::service {

// Serves /scheduler/filter and /scheduler/prioritize for kube-scheduler. `answer` gets whether the
// call is a filter, and its body. It throws InputError for a bad request, and std::runtime_error
// when it cannot answer.
Listener serve_extender(const std::string& address,
                        std::function<std::string(bool, const std::string&)> answer);

}  // namespace muster::service
