#include "model/resources.h"

#include <algorithm>
#include <array>
#include <cmath>

#include <absl/numeric/int128.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>

namespace muster {
namespace {

// The value is digits * 10^tens * 2^twos.
struct Scale {
  int tens = 0;
  int twos = 0;
};

std::optional<Scale> parse_suffix(std::string_view suffix) {
  constexpr std::string_view kDecimal = "num kMGTPE";
  constexpr std::string_view kBinary = "KMGTPE";
  if (suffix.empty()) return Scale{};
  if (const size_t step = kDecimal.find(suffix[0]); suffix.size() == 1 && step < kDecimal.size()) {
    return Scale{.tens = 3 * (static_cast<int>(step) - 3)};
  }
  if (const size_t step = kBinary.find(suffix[0]);
      suffix.substr(1) == "i" && step < kBinary.size()) {
    return Scale{.twos = 10 * (static_cast<int>(step) + 1)};
  }
  int exponent = 0;
  if ((suffix[0] == 'e' || suffix[0] == 'E') &&
      absl::SimpleAtoi(std::string(suffix.substr(1)), &exponent)) {
    return Scale{.tens = std::clamp(exponent, -1000, 1000)};
  }
  return std::nullopt;
}

Amount scale_up(absl::uint128 digits, Scale scale) {
  digits <<= scale.twos;
  for (; scale.tens < 0 && digits > 1; ++scale.tens) digits = (digits + 9) / 10;
  for (; scale.tens > 0 && digits < kMaxAmount; --scale.tens) digits *= 10;
  return static_cast<Amount>(std::min<absl::uint128>(digits, kMaxAmount));
}

}  // namespace

std::optional<Amount> parse_amount(std::string_view resource, std::string_view quantity) {
  const absl::string_view bare = absl::StripAsciiWhitespace({quantity.data(), quantity.size()});
  quantity = {bare.data(), bare.size()};
  if (quantity.starts_with('+')) quantity.remove_prefix(1);
  const std::string_view number = quantity.substr(0, quantity.find_first_not_of("0123456789."));
  const auto points = static_cast<size_t>(std::ranges::count(number, '.'));
  std::optional<Scale> scale = parse_suffix(quantity.substr(number.size()));
  if (!scale || points > 1 || number.size() == points || quantity.find(' ') < quantity.size()) {
    return std::nullopt;
  }
  if (resource == kCpu) scale->tens += 3;

  // Nineteen digits are kept. Any further digits can only round the value up.
  uint64_t digits = 0;
  bool in_fraction = false;
  bool inexact = false;
  for (const char digit : number) {
    if (digit == '.') {
      in_fraction = true;
    } else if (digits < 1'000'000'000'000'000'000) {
      digits = digits * 10 + static_cast<uint64_t>(digit - '0');
      scale->tens -= in_fraction ? 1 : 0;
    } else {
      inexact = inexact || digit != '0';
      scale->tens += in_fraction ? 0 : 1;
    }
  }
  return scale_up(digits + (inexact ? 1 : 0), *scale);
}

std::string format_amount(std::string_view resource, Amount amount) {
  if (resource == kCpu) {
    return amount % 1000 == 0 ? std::to_string(amount / 1000) : std::to_string(amount) + 'm';
  }
  std::string suffix;
  const bool bytes = resource.ends_with(kMemory) || resource.ends_with("storage") ||
                     resource.starts_with("hugepages-");
  for (const char* larger : {"Ki", "Mi", "Gi", "Ti", "Pi"}) {
    if (!bytes || amount == 0 || amount % 1024 != 0) break;
    amount /= 1024;
    suffix = larger;
  }
  return std::to_string(amount) + suffix;
}

double to_units(std::string_view resource, Amount amount) {
  return static_cast<double>(amount) / (resource == kCpu ? 1000 : 1);
}

Amount from_units(std::string_view resource, double units) {
  constexpr double kNoise = 1e-6;  // 0.1 times 30 must not round up to 4
  const double amount = std::ceil(units * (resource == kCpu ? 1000 : 1) - kNoise);
  return static_cast<Amount>(std::clamp<double>(amount, 0, kMaxAmount));
}

bool is_accelerator(std::string_view resource) {
  constexpr std::array<std::string_view, 7> kEndings = {"/gpu",    "/tpu",  "/npu", "/gaudi",
                                                        "/neuron", "/i915", "/xe"};
  return resource.starts_with("nvidia.com/mig-") || resource.starts_with("huawei.com/Ascend") ||
         std::ranges::any_of(kEndings, [&](auto ending) { return resource.ends_with(ending); });
}

Resources::Resources(std::initializer_list<Entry> entries) {
  for (const auto& [name, amount] : entries) set(name, amount);
}

Resources Resources::of(const Amounts& amounts) {
  Resources resources;
  for (const auto& [name, amount] : amounts) resources.set(name, amount);
  return resources;
}

Amount Resources::operator[](std::string_view name) const {
  const auto entry = std::ranges::lower_bound(entries_, name, {}, &Entry::name);
  return entry != entries_.end() && entry->name == name ? entry->amount : 0;
}

void Resources::set(std::string_view name, Amount amount) {
  auto entry = std::ranges::lower_bound(entries_, name, {}, &Entry::name);
  if (entry == entries_.end() || entry->name != name) {
    entry = entries_.insert(entry, {.name = std::string(name)});
  }
  amount = std::min(amount, kMaxAmount);
  if (is_accelerator(name)) accelerators_ += amount - entry->amount;
  entry->amount = amount;
  if (amount == 0) entries_.erase(entry);
}

bool Resources::covers(const Resources& other) const {
  return std::ranges::all_of(
      other, [&](const Entry& entry) { return (*this)[entry.name] >= entry.amount; });
}

void Resources::add(const Resources& other) {
  for (const auto& [name, amount] : other) set(name, (*this)[name] + amount);
}

void Resources::raise_to(const Resources& other) {
  for (const auto& [name, amount] : other) set(name, std::max((*this)[name], amount));
}

Resources Resources::times(int64_t count) const {
  Resources product;
  for (const auto& [name, amount] : entries_) {
    product.set(name, count > kMaxAmount / amount ? kMaxAmount : amount * count);
  }
  return product;
}

void Resources::lower_to(const Resources& other) {
  for (const auto& [name, amount] : std::vector(entries_)) set(name, std::min(amount, other[name]));
}

}  // namespace muster
