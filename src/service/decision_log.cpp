#include "service/decision_log.h"

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

namespace muster::service {
namespace {

constexpr int kRecordFormat = 1;
constexpr Duration kBetweenWrites{50};

// The log is opened for reading too, so that a named pipe opens without a reader. Standard output
// is opened again by its path, so that O_NONBLOCK does not affect its other users.
int open_log(const std::string& path) {
  const int file = open(path == "-" ? "/dev/stdout" : path.c_str(),
                        O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
  if (file < 0) throw fmt::system_error(errno, "cannot open the decision log {}", path);
  return file;
}

}  // namespace

DecisionLog::DecisionLog(const std::string& path, bool is_dry_run)
    : file_(open_log(path)), is_dry_run_(is_dry_run), writer_([this](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          std::this_thread::sleep_for(kBetweenWrites);
          write_waiting();
        }
        write_waiting();
        // The write above may only have finished an earlier batch.
        if (unwritten_.empty()) write_waiting();
      }) {}

DecisionLog::~DecisionLog() {
  writer_.request_stop();
  writer_.join();
  close(file_);
}

void DecisionLog::add(const dialects::CreateEvent& decision, Time now) {
  boost::json::object record = {{"format", kRecordFormat},       {"time", format_time(now)},
                                {"workload", decision.workload}, {"kind", decision.kind},
                                {"uid", decision.object.uid},    {"decision", decision.reason},
                                {"reason", decision.note}};
  if (is_dry_run_) record["dryRun"] = true;
  const std::string line = boost::json::serialize(record);
  const std::scoped_lock lock(mutex_);
  if (waiting_.size() + line.size() > kMostWaitingBytes) {
    ++dropped_;
  } else {
    waiting_.append(line).push_back('\n');
  }
}

// Bytes that the file does not accept are kept for the next call, so that no line is ever cut.
void DecisionLog::write_waiting() {
  if (unwritten_.empty()) {
    const std::scoped_lock lock(mutex_);
    unwritten_.swap(waiting_);
  }
  std::string_view rest = unwritten_;
  pollfd room{file_, POLLOUT, 0};
  while (!rest.empty() && poll(&room, 1, static_cast<int>(kBetweenWrites.count())) > 0) {
    const ssize_t written = write(file_, rest.data(), rest.size());
    if (written <= 0) break;
    rest.remove_prefix(static_cast<size_t>(written));
  }
  unwritten_.erase(0, unwritten_.size() - rest.size());
}

}  // namespace muster::service
