#include "dialects/writes.h"

#include <array>
#include <type_traits>

namespace muster::dialects {
namespace {

template <typename... Writes>
constexpr auto metric_labels_of(std::type_identity<std::variant<Writes...>> /*variant*/) {
  return std::array{Writes::kMetricLabel...};
}

}  // namespace

AnyWrite::AnyWrite() = default;
AnyWrite::AnyWrite(const AnyWrite& other) = default;
AnyWrite::AnyWrite(AnyWrite&& other) noexcept = default;
AnyWrite& AnyWrite::operator=(const AnyWrite& other) = default;
AnyWrite& AnyWrite::operator=(AnyWrite&& other) noexcept = default;
AnyWrite::~AnyWrite() = default;

const ObjectMeta& object_of(const AnyWrite& write) {
  return std::visit([](const auto& typed) -> const ObjectMeta& { return typed.object; }, write);
}

Requests requests_for(const AnyWrite& write, const WriteContext& context) {
  return std::visit([&](const auto& typed) { return encode(typed, context); }, write);
}

std::span<const std::string_view> write_metric_labels() {
  static constexpr std::array kLabels = metric_labels_of(std::type_identity<WriteVariant>());
  return kLabels;
}

}  // namespace muster::dialects
