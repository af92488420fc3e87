#include <absl/strings/str_split.h>

#include "fuzz/targets/reading.h"
#include "model/check.h"
#include "service/http/delegated_auth.h"
#include "service/http/extender_routes.h"
#include "service/http/yunikorn_routes.h"
#include "service/views/views_api.h"
#include "sim/simulated_cluster.h"
#include "support/stand_in_server.h"

namespace muster::fuzz {
namespace {

using views::HttpError;

bool is_json(const std::string& text) {
  std::string error;
  dialects::capture_error(error, [&] { formats::JsonParser().parse(text); });
  return error.empty();
}

// The cluster of tests/fuzz/seeds/cluster.yaml, at its first instant.
class SeedCluster {
 public:
  SeedCluster() {
    const std::scoped_lock lock(mutex_);
    simulated_cluster_.apply_due_changes();
    simulated_cluster_.run_until_idle();
  }

  void consult(const std::function<void(loop::Scheduler&, Time)>& question) {
    const std::scoped_lock lock(mutex_);
    question(simulated_cluster_.scheduler(), simulated_cluster_.api_server().now());
  }

  void ask(const views::ViewQuery& query) {
    std::string answer;
    refusing_with<HttpError>([&] {
      answer = views_api_.answer(query, [](const std::string& ns) { return ns != "secret"; });
    });
    check(is_json(answer), "an answer is valid JSON");
  }

 private:
  static Settings with_yunikorn() {
    Settings settings;
    settings.other_names = {"yunikorn"};
    return settings;
  }

  Settings settings_ = with_yunikorn();
  std::mutex mutex_;
  sim::SimulatedCluster simulated_cluster_{
      sim::read_scenario(
          {MUSTER_SOURCE "/examples/team.yaml", MUSTER_SOURCE "/tests/fuzz/seeds/cluster.yaml"},
          settings_, {dialects::GpuCluster{.nodes_per_rack = 2}}),
      settings_,
      {},
      false};
  views::ViewsApi views_api_{std::bind_front(&SeedCluster::consult, this), settings_};
};

SeedCluster& seed_cluster() {
  static SeedCluster only;
  return only;
}

// What follows the root of the views in a URL.
void read_query(const std::string& bytes) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(bytes, absl::MaxSplits('?', 1));
  httplib::Params parameters;
  httplib::detail::parse_query_text(parts.second, parameters);
  seed_cluster().ask(
      {httplib::detail::decode_url(parts.first, false), {parameters.begin(), parameters.end()}});
}

void read_yunikorn_route(const std::string& bytes) {
  seed_cluster().consult([&](loop::Scheduler& scheduler, Time) {
    if (!service::answer_yunikorn_route(bytes, scheduler.cache(), scheduler.engine()))
      throw formats::InputError("not found");
  });
}

void read_extender_request(const std::string& bytes) {
  for (const bool filters : {true, false}) {
    const service::ExtenderAnswer answer = service::read_extender_call(filters, bytes);
    seed_cluster().consult([&](loop::Scheduler& scheduler, Time) { answer(scheduler); });
  }
}

// The header Authorization. The API server knows every token.
void read_login(const std::string& bytes) {
  static test::StandInServer stand_in;
  static service::DelegatedAuth delegated_auth(stand_in.as_api_server());
  stand_in.answer_with([](const httplib::Request& review, httplib::Response& response) {
    response.status = is_json(review.body) ? 200 : 400;
    response.body = R"({"status":{"authenticated":true,"user":{"username":"ann"}}})";
  });
  httplib::Request request;
  request.headers.emplace("Authorization", bytes);
  try {
    delegated_auth.authenticate(request);
  } catch (const HttpError& http_error) {
    check(http_error.status == 401, "a token leaves its review valid JSON");
    throw formats::InputError(http_error.what());
  }
}

// As a URL and as an address to listen on. Nothing is bound or looked up.
void read_address(const std::string& bytes) {
  service::is_loopback(bytes);
  refusing_with<std::runtime_error>([&] { service::split_address(bytes); });
}

}  // namespace

std::vector<Target> server_targets(const std::vector<std::string>& manifests) {
  return {{"query", read_query},
          {"plan", [](const std::string& bytes) { seed_cluster().ask({"plans", {}, bytes}); },
           manifests},
          {"yunikorn_route", read_yunikorn_route},
          {"extender_call", read_extender_request},
          {"login", read_login},
          {"address", read_address}};
}

}  // namespace muster::fuzz
