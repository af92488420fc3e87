#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace muster {

// Millicores of CPU, or whole units of anything else.
using Amount = int64_t;

// Larger quantities (4 PiB and up) are clamped to this, so that sums of amounts do not overflow.
inline constexpr Amount kMaxAmount = Amount{1} << 52;

inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kPods = "pods";
// The prefix of resource names that stand for volumes. They are never charged to a queue.
inline constexpr std::string_view kVolumes = "volumes-";

// Parses a Kubernetes quantity ("500m", "1.5Gi", "129e6") of `resource`, rounding up. Returns
// nothing if the quantity is malformed or negative.
std::optional<Amount> parse_amount(std::string_view resource, std::string_view quantity);

// Formats an amount as the API server would: "500m", "64Gi".
std::string format_amount(std::string_view resource, Amount amount);

// Convert between an Amount and cores, bytes or pieces. `from_units` rounds up.
double to_units(std::string_view resource, Amount amount);
Amount from_units(std::string_view resource, double units);

// Whether the resource is a GPU, TPU or NPU: the kind that placement tries not to fragment.
bool is_accelerator(std::string_view resource);

// Amounts by resource name. Unlike in `Resources`, an explicit zero differs from an absent entry.
using Amounts = std::map<std::string, Amount>;

// Amounts by resource name, in order of name. An absent resource is zero.
class Resources {
 public:
  struct Entry {
    std::string name;
    Amount amount = 0;
    auto operator<=>(const Entry&) const = default;
  };

  Resources() = default;
  Resources(std::initializer_list<Entry> entries);
  static Resources of(const Amounts& amounts);

  Amount operator[](std::string_view name) const;
  void set(std::string_view name, Amount amount);
  bool covers(const Resources& other) const;
  void add(const Resources& other);
  // These two take the maximum and the minimum of each resource.
  void raise_to(const Resources& other);
  void lower_to(const Resources& other);
  Resources times(int64_t count) const;
  Amount accelerators() const { return accelerators_; }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  auto operator<=>(const Resources&) const = default;

 private:
  std::vector<Entry> entries_;
  Amount accelerators_ = 0;  // cached, because every placement reads the sum
};

}  // namespace muster
