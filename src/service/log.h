#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

// One JSON object to a line, on standard error. Safe on any thread.
namespace muster::service::log {

using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// "debug", "info", "warning" or "error".
void set_level(const std::string& level);

// Lines that standard error did not take in time.
int64_t dropped();

void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warning(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

}  // namespace muster::service::log
