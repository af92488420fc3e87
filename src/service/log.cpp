#include "service/log.h"

#include <boost/json/serialize.hpp>
#include <spdlog/async.h>
#include <spdlog/sinks/stdout_sinks.h>

namespace muster::service::log {
namespace {

// Log lines go through a bounded queue, so that a slow reader loses the oldest lines and blocks no
// thread of Muster.
const std::shared_ptr<spdlog::details::thread_pool>& backlog() {
  constexpr size_t kMostLines = 2048;
  static const auto pool = std::make_shared<spdlog::details::thread_pool>(kMostLines, 1);
  return pool;
}

spdlog::logger& logger() {
  static const std::shared_ptr<spdlog::logger> instance = [] {
    auto made = std::make_shared<spdlog::async_logger>(
        "muster", std::make_shared<spdlog::sinks::stderr_sink_mt>(), backlog(),
        spdlog::async_overflow_policy::overrun_oldest);
    made->set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                      spdlog::pattern_time_type::utc);
    return made;
  }();
  return *instance;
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

int64_t dropped() { return static_cast<int64_t>(backlog()->overrun_counter()); }

void debug(std::string_view message, Fields fields) {
  write(spdlog::level::debug, message, fields);
}

void info(std::string_view message, Fields fields) { write(spdlog::level::info, message, fields); }

void warning(std::string_view message, Fields fields) {
  write(spdlog::level::warn, message, fields);
}

void error(std::string_view message, Fields fields) { write(spdlog::level::err, message, fields); }

}  // namespace muster::service::log
