#include "dialects/names.h"

#include <re2/re2.h>

namespace muster::dialects {

bool is_dns_label(const std::string& text) {
  return text.size() <= kMaxDnsLabelLength && text.find('.') == std::string::npos &&
         is_dns_subdomain(text);
}

bool is_dns_subdomain(const std::string& text) {
  constexpr size_t kMaxLength = 253;
  static const RE2 form(R"([a-z0-9]+((-+|\.)[a-z0-9]+)*)");
  return text.size() <= kMaxLength && RE2::FullMatch(text, form);
}

bool is_label_value(const std::string& text) {
  static const RE2 form("([a-zA-Z0-9]([a-zA-Z0-9_.-]{0,61}[a-zA-Z0-9])?)?");
  return RE2::FullMatch(text, form);
}

}  // namespace muster::dialects
