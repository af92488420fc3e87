#include "clients/kube/reflector.h"

#include <algorithm>
#include <utility>

#include <absl/strings/numbers.h>
#include <fmt/format.h>

namespace muster::kube {
namespace {

using namespace std::chrono_literals;
using formats::InputError;
using formats::Value;

// The first page is small, because parsing a page takes eight times its size and all kinds are
// listed at once.
constexpr int64_t kFirstPageLimit = 128;
constexpr size_t kLargePageBytes = size_t{8} << 20;
// Each page makes the server count all remaining objects, so a long list gets larger pages rather
// than more of them.
constexpr int64_t kPages = 32;
constexpr int64_t kPagesWhileCatchingUp = 3;
constexpr Duration kPageTimeout = 90s;  // the server gives up after a minute, and says so
constexpr Duration kProbeInterval = 3s;

// Each watch asks the server to end it after a random time in this range. A watch that outlasts its
// time by the grace period is dead. Only this shows that one of several API servers has frozen.
constexpr Duration kShortestWatch = 60s;
constexpr Duration kLongestWatch = 120s;
constexpr Duration kWatchGrace = 30s;

// A watch that ends sooner than this with no event has failed, and must not be reopened in a hot
// loop.
constexpr Duration kWorkingWatch = 1s;

// A watch counts as resumed only after this delay, because the server opens it before it replays
// the missed events, or says that it no longer can.
constexpr Duration kCatchUp = 200ms;

// A watch that is silent this long may never reach a given resourceVersion, because all kinds share
// one counter.
constexpr Duration kLongestSilence = 250ms;

std::optional<uint64_t> as_number(const std::string& version) {
  uint64_t number = 0;
  return absl::SimpleAtoi(version, &number) ? std::optional(number) : std::nullopt;
}

// Whether the reflector must list again: its resourceVersion is too old to watch from, or newer
// than a restored etcd.
bool needs_list(const Response& failure) {
  return failure.status == 404 || failure.status == 410 ||
         failure.body.find("ResourceVersionTooLarge") != std::string::npos;
}

// An ERROR event holds the Status that the server would have returned before the watch opened.
Response failure_in(const Value& status) {
  Response failure{.status = static_cast<int>(status["code"].integer().value_or(500)),
                   .body = status.json()};
  if (const std::optional<int64_t> seconds = status["details"]["retryAfterSeconds"].integer()) {
    failure.retry_after = std::chrono::seconds(std::clamp<int64_t>(*seconds, 0, 3600));
  }
  return failure;
}

}  // namespace

Reflector::Reflector(Transport& transport, std::vector<std::string> paths, Sink& sink,
                     uint32_t seed)
    : transport_(transport), paths_(std::move(paths)), sink_(sink), backoff_(seed) {
  list();
}

Reflector::~Reflector() {
  abandon();
  drop_goal();
}

void Reflector::relist() {
  abandon();
  absent_ = false;
  list_in(kPagesWhileCatchingUp);
}

void Reflector::catch_up() {
  if (!watching_since_) return relist();
  drop_goal();
  catch_up_timer_ = transport_.send({.path = path_with("limit=1")},
                                    [this](const Response& response) { set_goal(response); });
}

void Reflector::set_goal(const Response& response) {
  try {
    if (response.ok())
      goal_ = as_number(
          formats::JsonParser().parse(response.body)["metadata"]["resourceVersion"].text());
  } catch (const InputError&) {
    goal_.reset();
  }
  if (!goal_) return relist();
  await_goal();
  check_goal();
}

void Reflector::await_goal() {
  catch_up_timer_ = transport_.after(
      kLongestSilence, [this, before = version_] { version_ == before ? relist() : await_goal(); });
}

void Reflector::check_goal() {
  if (!goal_ || as_number(version_) < goal_) return;
  drop_goal();
  sink_.caught_up();
}

void Reflector::drop_goal() {
  transport_.cancel(catch_up_timer_);
  goal_.reset();
}

void Reflector::list() { list_in(kPages); }

void Reflector::list_in(int64_t pages) {
  drop_goal();
  path_ = 0;
  pages_ = pages;
  page_limit_ = kFirstPageLimit;
  next_page_.clear();
  request_page();
}

void Reflector::request_page() {
  std::string query = fmt::format("limit={}", page_limit_);
  if (!next_page_.empty()) query += "&continue=" + escape(next_page_);
  buffer_.clear();
  pending_ = transport_.stream(
      {.path = path_with(query), .timeout = kPageTimeout},
      [this](std::string_view bytes) { on_page_bytes(bytes); },
      [this](const Response& response) { on_page_done(response); });
}

void Reflector::on_page_bytes(std::string_view bytes) {
  if (buffer_.size() + bytes.size() <= kMaxPageBytes) {
    buffer_ += bytes;
  } else if (page_limit_ > 1) {
    abandon();
    page_limit_ = std::max<int64_t>(page_limit_ / 8, 1);
    request_page();
  } else {
    fail(fmt::format("a page is over {} MiB", kMaxPageBytes >> 20), &Reflector::list);
  }
}

void Reflector::on_page_done(const Response& response) {
  // The core group is always installed, so a 404 for it comes from a proxy.
  const bool may_be_absent = !paths_[path_].starts_with("/api/");
  if (response.ok()) {
    read_page();
  } else if (response.status == 404 && may_be_absent && next_page_.empty()) {
    on_not_found();
  } else if (response.status == 403 && sink_.forbidden(describe(response))) {
    count_as_empty();
  } else if (response.status == 429 && absent_) {
    // A throttled probe for an absent kind is retried without an interruption. There are many such
    // probes, and a busy server would always be refusing one of them.
    pending_ = transport_.after(backoff_.next(response.retry_after), [this] { request_page(); });
  } else {
    const Step retry = needs_list(response) ? &Reflector::list : &Reflector::request_page;
    fail(describe(response), retry, response.retry_after);
  }
}

void Reflector::read_page() {
  const bool first = next_page_.empty();
  std::vector<Value> items;
  try {
    const Value page = parser_.parse(buffer_);
    items = page["items"].items();
    next_page_ = page["metadata"]["continue"].text();
    version_ = page["metadata"]["resourceVersion"].text();
    if (version_.empty()) throw InputError("it has no resourceVersion");
    if (first) {
      const int64_t remaining = page["metadata"]["remainingItemCount"].integer().value_or(0);
      const auto most = static_cast<int64_t>(kLargePageBytes * items.size() / buffer_.size());
      page_limit_ = std::max(page_limit_, std::min(remaining / pages_ + 1, most));
    }
  } catch (const InputError& error) {
    fail(fmt::format("unreadable list: {}", error.what()), &Reflector::list);
    return;
  }

  absent_ = false;
  sink_.served_at(path_);
  if (first) sink_.list_began();
  for (const Value& item : items) sink_.changed(item);
  if (!next_page_.empty()) {
    request_page();
    return;
  }
  sink_.list_ended();

  // The parser and the buffer grew to the size of a page, and events need far less.
  parser_ = {};
  buffer_.clear();
  buffer_.shrink_to_fit();
  watch();
}

void Reflector::on_not_found() {
  if (path_ + 1 < paths_.size()) {
    ++path_;
    request_page();
  } else if (sink_.missing()) {
    count_as_empty();
  } else {
    const std::string& path = paths_[0];
    fail(path.substr(0, path.find('?')) + " is not installed", &Reflector::list);
  }
}

void Reflector::count_as_empty() {
  if (!std::exchange(absent_, true)) {
    sink_.list_began();
    sink_.list_ended();
  }
  resume();
  backoff_.reset();
  pending_ = transport_.after(kProbeInterval, [this] { list(); });
}

void Reflector::watch() {
  watched_from_ = version_;
  const Duration length = backoff_.between(kShortestWatch, kLongestWatch);
  const std::string query =
      fmt::format("watch=1&resourceVersion={}&allowWatchBookmarks=true&timeoutSeconds={}",
                  escape(version_), length / 1s);
  pending_ = transport_.stream(
      {.path = path_with(query), .timeout = length + kWatchGrace},
      [this](std::string_view bytes) { on_watch_bytes(bytes); },
      [this](const Response& response) { on_watch_done(response); });
}

void Reflector::on_watch_bytes(std::string_view bytes) {
  if (!watching_since_) {
    watching_since_ = transport_.now();
    if (interrupted_) catching_up_ = transport_.after(kCatchUp, [this] { resume(); });
  }
  for (size_t end = bytes.find('\n'); end != std::string_view::npos; end = bytes.find('\n')) {
    std::string_view line = bytes.substr(0, end);
    bytes.remove_prefix(end + 1);
    if (!buffer_.empty()) line = buffer_.append(line);
    if (!line.empty() && !read_event(line)) return;
    buffer_.clear();
  }
  buffer_ += bytes;
  if (buffer_.size() > kMaxLineBytes) {
    fail(fmt::format("an event is over {} MiB", kMaxLineBytes >> 20), &Reflector::list);
  }
}

// Returns whether the watch goes on.
bool Reflector::read_event(std::string_view line) {
  std::string type;
  Value object;
  try {
    const Value event = parser_.parse(line);
    type = event["type"].text();
    object = event["object"];
    if (type == "ERROR") {
      on_watch_done(failure_in(object));
      return false;
    }
    version_ = object["metadata"]["resourceVersion"].text();
    if (version_.empty()) throw InputError("it has no resourceVersion");
  } catch (const InputError& error) {
    // An unreadable event forces a list: skipping it would lose a change, and resuming would meet
    // it again.
    fail(fmt::format("unreadable event: {}", error.what()), &Reflector::list);
    return false;
  }
  if (type == "ADDED" || type == "MODIFIED") sink_.changed(object);
  if (type == "DELETED") sink_.deleted(object);
  check_goal();
  return true;
}

void Reflector::on_watch_done(const Response& response) {
  const bool worked = watching_since_ && transport_.now() - *watching_since_ >= kWorkingWatch;
  // A watch that made progress is reopened without backoff. A busy server cuts off watches that
  // fall behind, and waiting would only put them further behind.
  const bool was_cut_off = response.ok() && version_ != watched_from_;
  if (worked || was_cut_off) backoff_.reset();
  if (response.status == 403 && sink_.forbidden(describe(response))) {
    abandon();
    resume();
    pending_ = transport_.after(kProbeInterval, [this] { list(); });
  } else if (!response.ok()) {
    const Step retry = needs_list(response) ? &Reflector::list : &Reflector::watch;
    fail(describe(response), retry, response.retry_after);
  } else if (!worked && !was_cut_off) {
    fail("the server closed the watch at once", &Reflector::watch);
  } else {
    abandon();
    watch();
  }
}

void Reflector::fail(const std::string& cause, Step retry, std::optional<Duration> retry_after) {
  abandon();
  pending_ = transport_.after(backoff_.next(retry_after), [this, retry] { (this->*retry)(); });
  interrupted_ = true;
  sink_.interrupted(fmt::format("{}: {}", paths_[path_], cause));
}

void Reflector::resume() {
  if (std::exchange(interrupted_, false)) sink_.resumed();
}

void Reflector::abandon() {
  transport_.cancel(pending_);
  transport_.cancel(catching_up_);
  watching_since_.reset();
  buffer_.clear();
}

std::string Reflector::path_with(std::string_view query) const {
  const std::string& path = paths_[path_];
  return fmt::format("{}{}{}", path, path.find('?') == std::string::npos ? '?' : '&', query);
}

}  // namespace muster::kube
