#include "clients/kube/leader_election.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "formats/value.h"

namespace muster::kube {
namespace {

// A release is tried twice, because a cancelled renewal may still land between its read and its
// write.
constexpr int kReleaseAttempts = 2;

Duration until(Instant instant, Instant now) {
  return std::max(std::chrono::ceil<Duration>(instant - now), Duration::zero());
}

}  // namespace

LeaderElection::LeaderElection(Transport& transport, ElectionOptions options,
                               ElectionCallbacks callbacks)
    : transport_(transport), options_(std::move(options)), callbacks_(std::move(callbacks)) {
  if (options_.identity.empty()) throw std::invalid_argument("a candidate needs an identity");
  if (options_.retry_period <= Duration::zero() ||
      options_.renew_deadline <= options_.retry_period ||
      options_.lease_duration <= options_.renew_deadline) {
    throw std::invalid_argument(
        "leader election needs 0 < retry period < renew deadline < lease duration");
  }
  attempt();
}

LeaderElection::~LeaderElection() { withdraw(); }

void LeaderElection::attempt() {
  attempted_at_ = transport_.now();
  if (std::exchange(version_current_, false)) {
    write();
  } else {
    read();
  }
}

void LeaderElection::read() {
  pending_ =
      transport_.send(request("GET"), [this](const Response& response) { on_read(response); });
}

void LeaderElection::on_read(const Response& response) {
  if (response.status == 404) {
    // The holder of a deleted Lease still leads, so the last spec seen must expire as usual.
    lease_.metadata.clear();
  } else if (!observe(response)) {
    retry();
    return;
  }

  // The Lease may name this process while it does not lead, if the response to its write was lost.
  const Lease::Spec& spec = lease_.spec;
  const bool ours = spec.holder == options_.identity;
  const Duration duration =
      spec.duration > Duration::zero() ? spec.duration : options_.lease_duration;
  if (leading() && !ours) {
    lose(fmt::format("the Lease now names \"{}\" as its holder", spec.holder));
  } else if (ours || spec.holder.empty() || transport_.now() - changed_at_ >= duration) {
    write();
  } else {
    retry();
  }
}

void LeaderElection::write() {
  const Instant sent = transport_.now();
  // After the process was paused past its deadline, a renewal would only make the standby wait
  // longer. The deadline's timer is about to fire.
  if (leading() && sent >= leads_until()) return;

  Lease lease = lease_;
  lease.spec.duration = options_.lease_duration;
  lease.spec.renew_time = format_micro_time(transport_.wall_time());
  if (lease.spec.holder != options_.identity) {
    lease.spec.holder = options_.identity;
    lease.spec.acquire_time = lease.spec.renew_time;
    if (!lease.metadata.empty()) ++lease.spec.transitions;
  }
  ever_wrote_ = true;
  pending_ = transport_.send(
      request(lease.metadata.empty() ? "POST" : "PUT", encode_lease(lease, options_.lease_name)),
      [this, sent](const Response& response) { on_written(response, sent); });
}

void LeaderElection::on_written(const Response& response, Instant sent) {
  const Instant now = transport_.now();
  const bool was_leading = leading();
  if (was_leading && now >= leads_until()) return;

  // A conflict is not a failure: another candidate was quicker, and the next read shows which.
  const bool written = response.status != 409 && observe(response);
  retry();
  // The deadline counts from when the write was sent, because other candidates count from when they
  // see it, which is never earlier.
  const Instant deadline = sent + options_.renew_deadline;
  if (!written || now >= deadline) return;

  version_current_ = true;
  leads_until_ = deadline;
  transport_.cancel(deadline_);
  deadline_ = transport_.after(until(deadline, now), [this] {
    lose("the Lease was not renewed for " + format_duration(options_.renew_deadline));
  });
  if (!was_leading) callbacks_.won();
}

// Records the Lease that a response holds, or reports why it holds none.
bool LeaderElection::observe(const Response& response) {
  try {
    if (!response.ok()) throw formats::InputError(describe(response));
    Lease seen = decode_lease(response.body);
    if (seen.spec != lease_.spec) changed_at_ = transport_.now();
    lease_ = std::move(seen);
    return true;
  } catch (const formats::InputError& error) {
    callbacks_.failed(fmt::format("Lease {}/{}: {}", options_.lease_namespace, options_.lease_name,
                                  error.what()));
    return false;
  }
}

void LeaderElection::retry() {
  const Duration wait = until(attempted_at_ + options_.retry_period, transport_.now());
  pending_ = transport_.after(wait, [this] { attempt(); });
}

void LeaderElection::lose(const std::string& cause) {
  withdraw();
  callbacks_.lost(cause);
}

void LeaderElection::withdraw() {
  leads_until_ = Instant::min();
  transport_.cancel(pending_);
  transport_.cancel(deadline_);
}

void LeaderElection::stop(std::function<void()> done) {
  withdraw();
  callbacks_.failed = [](const std::string&) {};
  if (ever_wrote_) {
    release(kReleaseAttempts, done);
  } else {
    pending_ = transport_.after(Duration::zero(), std::move(done));
  }
}

void LeaderElection::release(int attempts, const std::function<void()>& done) {
  const auto on_released = [this, attempts, done](const Response& response) {
    if (response.status == 409 && attempts > 1) {
      release(attempts - 1, done);
    } else {
      done();
    }
  };
  pending_ = transport_.send(request("GET"), [this, on_released, done](const Response& response) {
    if (!observe(response) || lease_.spec.holder != options_.identity) {
      done();
      return;
    }
    lease_.spec.holder.clear();
    lease_.spec.duration = std::chrono::seconds(1);
    lease_.spec.renew_time = format_micro_time(transport_.wall_time());
    pending_ =
        transport_.send(request("PUT", encode_lease(lease_, options_.lease_name)), on_released);
  });
}

Request LeaderElection::request(std::string method, std::string body) const {
  std::string path = fmt::format("/apis/coordination.k8s.io/v1/namespaces/{}/leases",
                                 escape(options_.lease_namespace));
  if (method != "POST") path = fmt::format("{}/{}", path, escape(options_.lease_name));
  // The timeout is half the deadline, so that one request that hangs leaves time for another.
  return {.method = std::move(method),
          .path = std::move(path),
          .body = std::move(body),
          .timeout = options_.renew_deadline / 2};
}

}  // namespace muster::kube
