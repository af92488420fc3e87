#include <cmath>
#include <optional>

#include <fmt/format.h>

#include "formats/cel/functions.h"
#include "model/resources.h"

namespace muster::cel {
namespace {

std::optional<Quantity> unsigned_quantity_in(std::string_view string) {
  const std::optional<Amount> fine = parse_amount(kCpu, string);
  if (!fine) return std::nullopt;
  return Quantity{*fine < kMaxAmount ? to_units(kCpu, *fine)
                                     : to_units(kMemory, parse_amount(kMemory, string).value())};
}

// A selector may write a negative quantity, though no device has one.
std::optional<Quantity> signed_quantity_in(std::string_view string) {
  if (!string.starts_with('-')) return unsigned_quantity_in(string);
  const std::optional<Quantity> size = unsigned_quantity_in(string.substr(1));
  return size ? std::optional(Quantity{-size->units}) : std::nullopt;
}

Quantity required(const std::optional<Quantity>& quantity, const std::string& source) {
  if (!quantity) throw Error(fmt::format("\"{:.64}\" is not a quantity", source));
  return *quantity;
}

double units_of(const CelValue& value) { return as<Quantity>(value, "a quantity").units; }

// The fraction is rounded to thousandths, so that 100m and 200m make exactly 300m.
template <int Factor>
CelValue add_quantities(Arguments all) {
  const auto* whole = std::get_if<int64_t>(&all[1]);
  const double other = whole ? static_cast<double>(*whole) : units_of(all[1]);
  const double total = units_of(all[0]) + Factor * other;
  return Quantity{total == std::trunc(total) ? total : std::round(total * 1000) / 1000};
}

bool is_integer(double units) { return units == std::trunc(units) && std::abs(units) < 0x1p63; }

CelValue as_integer(Arguments all) {
  if (!is_integer(units_of(all[0]))) throw Error("a quantity cannot be converted to an integer");
  return static_cast<int64_t>(units_of(all[0]));
}

}  // namespace

Quantity parse_quantity(const std::string& text) {
  return required(unsigned_quantity_in(text), text);
}

std::vector<Function> quantity_functions() {
  return {
      {"quantity", 1, 1,
       [](Arguments a) -> CelValue {
         return required(signed_quantity_in(text(a[0])), text(a[0]));
       }},
      {"isQuantity", 1, 1,
       [](Arguments a) -> CelValue { return signed_quantity_in(text(a[0])).has_value(); }},
      {"add", 2, 2, add_quantities<1>},
      {"sub", 2, 2, add_quantities<-1>},
      {"sign", 1, 1, [](Arguments a) -> CelValue { return compare(units_of(a[0]), 0.0); }},
      {"isInteger", 1, 1, [](Arguments a) -> CelValue { return is_integer(units_of(a[0])); }},
      {"asInteger", 1, 1, as_integer},
      {"asApproximateFloat", 1, 1, [](Arguments a) -> CelValue { return units_of(a[0]); }},
  };
}

}  // namespace muster::cel
