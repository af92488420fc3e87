#pragma once

#include <filesystem>
#include <string>
#include <typeinfo>
#include <vector>

#include "formats/value.h"
#include "fuzz/targets/targets.h"

// What the files of targets share.
namespace muster::fuzz {

// For the readers that take a path. It holds the bytes until the next call.
std::filesystem::path file_of(const std::string& bytes);

// For the readers that refuse with another type. One that is derived from it is still a fault.
template <typename Refusal>
void refusing_with(const auto& read) {
  try {
    read();
  } catch (const Refusal& error) {
    if (typeid(error) != typeid(Refusal)) throw;
    throw formats::InputError(error.what());
  }
}

// What Muster's clients read. Their servers are stand-ins on loopback.
std::vector<Target> client_targets();
// What Muster's servers read. They answer about a simulated cluster.
std::vector<Target> server_targets(const std::vector<std::string>& manifests);

}  // namespace muster::fuzz
