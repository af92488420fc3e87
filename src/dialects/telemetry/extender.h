#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/value.h"

// kube-scheduler's extender protocol, for both client and server. The decoders throw InputError.
namespace muster::dialects {

inline constexpr int kBestExtenderScore = 10;

// Each node's JSON by its name. The JSON is empty if only names are sent.
using ExtenderNodes = std::map<std::string, std::string>;

// Reads the nodes of a request, or of a filter result.
ExtenderNodes decode_extender_nodes(const formats::Value& message);
std::string encode_extender_request(const std::string& pod, const ExtenderNodes& nodes,
                                    bool only_names);

// `failed` has the reason for each node that does not pass.
std::string encode_filter_result(ExtenderNodes nodes,
                                 const std::map<std::string, std::string>& failed, bool only_names);
std::map<std::string, std::string> decode_failed_nodes(const formats::Value& result);

std::string encode_priorities(const std::map<std::string, int>& scores);
std::map<std::string, int> decode_priorities(const formats::Value& list);

}  // namespace muster::dialects
