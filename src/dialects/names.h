#pragma once

#include <cstddef>
#include <string>

// The forms that the API server requires of names and label values.
namespace muster::dialects {

inline constexpr size_t kMaxDnsLabelLength = 63;

// An RFC 1123 label in lower case, such as the name of a container.
bool is_dns_label(const std::string& text);
// Such labels joined by dots, of any length each, as in the name of most objects.
bool is_dns_subdomain(const std::string& text);
// The empty string is a valid label value.
bool is_label_value(const std::string& text);

}  // namespace muster::dialects
