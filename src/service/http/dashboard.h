#pragma once

#include <string_view>

// The dashboard's files, which the build bundles from web/.
namespace muster::service {

std::string_view dashboard_page();
std::string_view dashboard_script();
std::string_view dashboard_style();

}  // namespace muster::service
