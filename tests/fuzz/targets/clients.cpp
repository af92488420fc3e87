#include <algorithm>
#include <cstdio>

#include <CLI/CLI.hpp>
#include <absl/cleanup/cleanup.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/text/views_text.h"
#include "cli/views.h"
#include "clients/http/exec_plugin.h"
#include "clients/http/grpc.h"
#include "dialects/autoscaling/cluster_api.h"
#include "fuzz/targets/reading.h"
#include "model/check.h"
#include "support/stand_in_server.h"
#include "tools/migration/migration_plan.h"

namespace muster::fuzz {
namespace {

using formats::InputError;
using test::StandInServer;

void read_credential(const std::string& bytes) {
  const http::ClientIdentity identity = http::identity_in(bytes, "client.authentication.k8s.io/v1");
  check(std::ranges::none_of(identity.token, absl::ascii_iscntrl), "a token stays in its header");
}

void read_failure(const std::string& bytes) {
  const std::string line = kube::describe({.status = 500, .body = bytes});
  check(line.size() < 600 && std::ranges::none_of(line, absl::ascii_iscntrl),
        "a failure is told in one line");
}

void read_machine_group(const std::string& bytes) {
  formats::JsonParser parser;
  const formats::Value both = parser.parse(bytes);
  const dialects::NodeGroupObject group =
      dialects::decode_machine_group(both["group"], both["template"]);
  if (!group.error.empty()) throw InputError(group.error);
}

// Its field `view` says which it is.
void read_view(const std::string& bytes) {
  formats::JsonParser parser;
  const formats::Value answer = parser.parse(bytes);
  const std::string view = answer["view"].text();
  if (view == "explanation") {
    cli::explanation_text(answer);
  } else if (view == "plan") {
    cli::plan_text("a", answer);
  } else if (std::ranges::count(cli::list_names(), view) > 0) {
    cli::list_text(view, answer, {.is_wide = true, .shows_namespace = true, .has_colour = true});
    if (view == "nodes") cli::topology_text(answer);
  } else {
    throw InputError("there is no such view");
  }
}

// A header to a line, an empty line, and the body.
void read_grpc_frame(const std::string& bytes) {
  static StandInServer stand_in(StandInServer::Security::Tls);
  static http::GrpcChannel channel(stand_in.as_provider());
  using Halves = std::pair<std::string, std::string>;
  const Halves parts = absl::StrSplit(bytes, absl::MaxSplits("\n\n", 1));
  stand_in.answer_with([parts](const httplib::Request&, httplib::Response& response) {
    for (const absl::string_view line : absl::StrSplit(parts.first, '\n')) {
      const Halves header = absl::StrSplit(line, absl::MaxSplits(": ", 1));
      // Others could announce a body that never comes, which the channel would wait for.
      if (header.first.starts_with("grpc-")) response.set_header(header.first, header.second);
    }
    response.body = parts.second;
  });
  const http::GrpcChannel::Reply reply = channel.call("/a", "", true);
  if (reply.status != http::GrpcChannel::Status::Ok) throw InputError(reply.message);
  check(reply.message == parts.second.substr(5), "the message is what follows its length");
}

// The sanitizers still report, as they write to the descriptor.
void quietly(const auto& act) {
  static FILE* const nowhere = std::fopen("/dev/null", "we");
  const absl::Cleanup restore = [output = std::exchange(stdout, nowhere),
                                 errors = std::exchange(stderr, nowhere)] {
    stdout = output;
    stderr = errors;
  };
  act();
}

// Its lines answer the queries in turn.
void read_usage(const std::string& bytes) {
  static StandInServer stand_in;
  const std::vector<std::string> lines = absl::StrSplit(bytes, '\n');
  for (const char* form : {"table", "csv"}) {
    stand_in.answer_with(
        [lines, next = size_t{0}](const httplib::Request&, httplib::Response& response) mutable {
          response.body = lines[next++ % lines.size()];
        });
    CLI::App app;
    cli::add_usage_command(app);
    const std::string command =
        fmt::format("usage --from 2026-01-01 --to 2026-02-01 -o {} --prometheus {}", form,
                    stand_in.as_api_server().url);
    refusing_with<std::runtime_error>([&] { quietly([&] { app.parse(command); }); });
  }
}

// A cluster that has every Service, and a CRD and a pod that a backup may name.
void answer_as_bare_cluster(const httplib::Request& request, httplib::Response& response) {
  if (request.path.ends_with("/customresourcedefinitions")) {
    response.body = R"({"items":[{"metadata":{"name":"workloads.kueue.x-k8s.io","uid":"crd"},
                        "spec":{"group":"kueue.x-k8s.io","versions":[{"name":"v1beta1"}]}}]})";
  } else if (request.path == "/api/v1/pods") {
    response.body = R"({"items":[{"metadata":{"name":"a","uid":"pod"}}]})";
  } else if (request.has_param("limit") || request.path.starts_with("/api/")) {
    response.body = "{}";
  } else {
    response.status = 404;
  }
}

// What a backup holds of an object is parsed only in a rollback.
void read_save(const std::string& bytes) {
  static StandInServer stand_in;
  static http::Client client(stand_in.as_api_server(), 0);
  stand_in.answer_with(answer_as_bare_cluster);
  const migration::Backup backup(file_of(bytes), migration::kKueue, "1");
  refusing_with<http::ApiError>(
      [&] { migration::to_text(migration::plan_rollback(client, migration::kKueue, {}, backup)); });
}

}  // namespace

std::vector<Target> client_targets() {
  return {{"credential", read_credential},
          {"failure", read_failure},
          {"machine_group", read_machine_group},
          {"grpc_frame", read_grpc_frame},
          {"usage", read_usage},
          {"view", read_view},
          {"save", read_save}};
}

}  // namespace muster::fuzz
