#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

// The log has one JSON object on each line, on standard error. It is safe to use from any thread.
namespace muster::service::log {

using Fields = std::initializer_list<std::pair<std::string_view, std::string_view>>;

// The level is "debug", "info", "warning" or "error".
void set_level(const std::string& level);

// How many lines were dropped because standard error did not accept them in time.
int64_t dropped();

void debug(std::string_view message, Fields fields = {});
void info(std::string_view message, Fields fields = {});
void warning(std::string_view message, Fields fields = {});
void error(std::string_view message, Fields fields = {});

}  // namespace muster::service::log
