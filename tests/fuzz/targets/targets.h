#pragma once

#include <random>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace muster::fuzz {

struct Target {
  std::string_view name;
  // Returns, or throws InputError. Anything else is a fault.
  void (*read)(const std::string& bytes);
  // Its list in tests/fuzz/seeds/texts.yaml, and what it takes from the project's manifests.
  std::vector<std::string> seeds = {};

  // Whether the target accepted the bytes. Any exception but InputError passes through.
  bool takes(const std::string& bytes) const;
};

const std::vector<Target>& targets();

// Changes a word, a number or a stretch, and more often than not leaves the syntax whole.
std::string mutate(std::string text, std::span<const std::string> seeds, std::mt19937& random);

}  // namespace muster::fuzz
