// An input is the name of its target, a line break and the bytes, so a finding repeats by itself.
#include <algorithm>
#include <cstdlib>

#include <fmt/format.h>

#include "fuzz/targets/targets.h"

namespace muster::fuzz {
namespace {

// Null if there is none.
const Target* target_of(std::string_view input) {
  const auto found = std::ranges::find(targets(), input.substr(0, input.find('\n')), &Target::name);
  return found == targets().end() ? nullptr : &*found;
}

std::string bytes_of(std::string_view input) {
  return std::string(input.substr(input.find('\n') + 1));
}

// Those of the target that MUSTER_FUZZ_TARGET names, or of all.
const std::vector<std::string>& first_inputs() {
  static const std::vector<std::string> inputs = [] {
    const char* chosen = std::getenv("MUSTER_FUZZ_TARGET");
    std::vector<std::string> all;
    for (const Target& target : targets()) {
      if (chosen && target.name != chosen) continue;
      for (const std::string& seed : target.seeds)
        all.push_back(fmt::format("{}\n{}", target.name, seed));
    }
    return all;
  }();
  return inputs;
}

}  // namespace
}  // namespace muster::fuzz

// NOLINTBEGIN(readability-identifier-naming): as libFuzzer names them.
extern "C" size_t LLVMFuzzerMutate(char* data, size_t size, size_t most);

extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** /*arguments*/) {
  if (!muster::fuzz::first_inputs().empty()) return 0;
  fmt::print(stderr, "The targets are:\n");
  for (const auto& target : muster::fuzz::targets()) fmt::print(stderr, "  {}\n", target.name);
  std::_Exit(2);
}

// The seeds come in as the first mutations, so that no corpus need be written out.
extern "C" size_t LLVMFuzzerCustomMutator(char* data, size_t size, size_t most, unsigned seed) {
  using namespace muster::fuzz;
  static size_t seeds_given = 0;
  const Target* target = target_of({data, size});
  if (seeds_given < first_inputs().size() || !target)
    return first_inputs()[seeds_given++ % first_inputs().size()].copy(data, most);
  std::string bytes = bytes_of({data, size});
  if (std::mt19937 random(seed); random() % 3 > 0) {
    bytes = mutate(std::move(bytes), target->seeds, random);
  } else {
    const size_t used = bytes.size();
    bytes.resize(most);
    bytes.resize(LLVMFuzzerMutate(bytes.data(), used, most));
  }
  return fmt::format("{}\n{}", target->name, bytes).copy(data, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) {
  using namespace muster::fuzz;
  if (const Target* target = target_of({data, size})) target->takes(bytes_of({data, size}));
  return 0;
}
// NOLINTEND(readability-identifier-naming)
