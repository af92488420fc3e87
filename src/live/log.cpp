#include "live/log.h"

#include <boost/json/serialize.hpp>
#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace muster::live::log {
namespace {

spdlog::logger& logger() {
  static spdlog::logger instance = [] {
    spdlog::logger made("muster", std::make_shared<spdlog::sinks::stderr_sink_mt>());
    made.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                     spdlog::pattern_time_type::utc);
    return made;
  }();
  return instance;
}

std::string field(std::string_view name, boost::json::string_view value) {
  return fmt::format(R"("{}":{})", name, boost::json::serialize(value));
}

void write(spdlog::level::level_enum level, std::string_view message, Fields fields) {
  if (!logger().should_log(level)) return;
  std::string line = field("message", message);
  for (const auto& [name, value] : fields) line += ',' + field(name, value);
  logger().log(level, "{}", line);
}

}  // namespace

void set_level(const std::string& level) { logger().set_level(spdlog::level::from_str(level)); }

void debug(std::string_view message, Fields fields) {
  write(spdlog::level::debug, message, fields);
}

void info(std::string_view message, Fields fields) { write(spdlog::level::info, message, fields); }

void warning(std::string_view message, Fields fields) {
  write(spdlog::level::warn, message, fields);
}

void error(std::string_view message, Fields fields) { write(spdlog::level::err, message, fields); }

}  // namespace muster::live::log
