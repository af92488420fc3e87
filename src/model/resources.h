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

// Larger quantities (4 PiB and up) read as this, which leaves room to add amounts up.
inline constexpr Amount kMaxAmount = Amount{1} << 52;

inline constexpr std::string_view kCpu = "cpu";
inline constexpr std::string_view kMemory = "memory";
inline constexpr std::string_view kPods = "pods";
// Begins the names of resources that stand for volumes. No queue is charged for them.
inline constexpr std::string_view kVolumes = "volumes-";

// Reads a Kubernetes quantity ("500m", "1.5Gi", "129e6") of `resource`, rounding up.
// Refuses what is malformed or negative.
std::optional<Amount> parse_amount(std::string_view resource, std::string_view quantity);

// As the API server would write it: "500m", "64Gi".
std::string format_amount(std::string_view resource, Amount amount);

// In cores, bytes or pieces, and back, rounding up.
double to_units(std::string_view resource, Amount amount);
Amount from_units(std::string_view resource, double units);

// Whether the name is that of a GPU, TPU or NPU: the resource that is worth packing.
bool is_accelerator(std::string_view resource);

// By resource. Unlike in `Resources`, an amount of zero says something.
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
  void raise_to(const Resources& other);
  void lower_to(const Resources& other);
  Resources times(int64_t count) const;
  Amount accelerators() const { return accelerators_; }

  auto begin() const { return entries_.begin(); }
  auto end() const { return entries_.end(); }
  auto operator<=>(const Resources&) const = default;

 private:
  std::vector<Entry> entries_;
  Amount accelerators_ = 0;  // their sum, which every placement asks for
};

}  // namespace muster
