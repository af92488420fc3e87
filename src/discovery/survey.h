#pragma once

#include <map>
#include <string>
#include <vector>

#include "net/client.h"

// `muster discover`. All of it throws std::runtime_error, or InputError.
namespace muster::discovery {

// Where nodes are in the network.
struct Survey {
  std::vector<std::string> levels = {};  // labels, widest first, without the host's
  std::map<std::string, std::vector<std::string>> nodes = {};  // each with a value for each level
  bool sets_labels = false;

  bool operator==(const Survey&) const = default;
};

Survey survey_labels(net::Client& client);
Survey survey_slurm(const std::string& text, const std::string& file);
// Takes the output of `lldpcli -f json0 show neighbors`.
Survey survey_neighbours(const std::string& json, const std::string& node,
                         const std::vector<std::string>& interfaces);

// Each path goes from the widest tier to the nearest. A short one stands alone in the wider tiers.
Survey survey_of(std::map<std::string, std::vector<std::string>> paths);
// A switch's name is untrusted text. What cannot be a label keeps what can, and gains a hash.
std::string as_label(const std::string& name);

std::string draw(const Survey& survey);
// Writes only what differs, and returns a line for each thing that it did or could not do.
std::vector<std::string> apply_survey(net::Client& client, const Survey& survey,
                                      const std::string& name);

}  // namespace muster::discovery
