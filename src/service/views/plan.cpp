// The plans route: what would happen to a manifest if it were submitted now.
#include <fmt/format.h>

#include "dialects/json_edits.h"
#include "dialects/muster/defaulting.h"
#include "scheduler/loop/bid.h"
#include "scheduler/status/messages.h"
#include "scheduler/status/placement.h"
#include "service/views/access.h"
#include "service/views/json.h"
#include "service/views/views_api.h"

namespace muster::views {
namespace {

// Wraps a bare pod in a Job, since a pod is placed as a Job of one pod would be.
dialects::Job job_around(const dialects::Pod& pod) {
  dialects::Job job(pod.metadata);
  job.pods = pod.spec;
  job.queue_request = *pod.queue_request;
  job.timing_options = pod.spec.common->timing_options;
  return job;
}

dialects::Object decode_plan_request(const ViewQuery& query, const dialects::Catalog& catalog) try {
  formats::JsonParser parser;
  const formats::Value manifest = parser.parse(query.body);
  const dialects::Kind* kind = catalog.find(manifest);
  dialects::Object work = kind ? kind->decode(manifest) : dialects::Object();
  const auto* pod = std::get_if<dialects::Pod>(&work);
  if (kind && pod && pod->membership->group.empty() && !pod->spec.common->link)
    work = job_around(*pod);
  dialects::OwnerObject* owner = dialects::as_owner_object(work);
  if (!owner || std::holds_alternative<dialects::PodGroup>(work)) {
    throw HttpError(422,
                    fmt::format("this {} cannot be planned by itself; give a Job, a framework's "
                                "job or a lone pod, or use muster snapshot and muster simulate",
                                manifest["kind"].text()));
  }
  if (!manifest["metadata"]["namespace"] && !query["namespace"].empty())
    owner->metadata.ns = query["namespace"];
  return work;
} catch (const formats::InputError& error) {
  throw HttpError(400, error.what());
}

// The engine's preview, with the names that can be looked up only on the scheduler's thread.
struct PlanPreview {
  engine::Preview preview;
  std::string placement = {};
  std::vector<cache::WorkloadKey> victims = {};
};

PlanPreview preview_plan(dialects::Object work, const dialects::JobKinds& kinds,
                         loop::Scheduler& scheduler, Time now) {
  const dialects::KueueQueues& queues = scheduler.cache().queues();
  const dialects::OwnerObject& owner = *dialects::as_owner_object(work);
  const dialects::UnlabelledPolicy unlabelled = queues.unlabelled_policy(owner.metadata.ns);
  if (auto* job = std::get_if<dialects::Job>(&work))
    dialects::apply_defaults(*job, scheduler.settings(), unlabelled, kinds);
  if (auto* framework = std::get_if<dialects::FrameworkJob>(&work))
    dialects::apply_defaults(*framework, scheduler.settings(), unlabelled, kinds);
  if (queues.route(owner.metadata.ns, owner.queue_request.queue).dispatches)
    throw HttpError(422,
                    "its queue sends work to other clusters; plan it in a worker, with --context");
  PlanPreview result{scheduler.preview(std::move(work), now, true)};
  const engine::Engine& engine = scheduler.engine();
  result.placement =
      status::placement_summary(result.preview.nodes, engine.ledger(), engine.topology());
  for (const WorkloadId id : result.preview.victims)
    result.victims.push_back(*scheduler.cache().workload(id)->key);
  return result;
}

}  // namespace

boost::json::object ViewsApi::plan(const ViewQuery& query, const MayRead& may_read) {
  dialects::Object work = decode_plan_request(query, catalog_);
  require_access(dialects::metadata_of(work).ns, may_read);
  PlanPreview result;
  dialects::Bid bid;
  run_on_loop_([&](loop::Scheduler& scheduler, Time now) {
    result = preview_plan(std::move(work), catalog_.job_kinds(), scheduler, now);
    bid = loop::bid_from(result.preview, now);
  });
  const engine::Preview& preview = result.preview;
  boost::json::array evicts;
  for (const cache::WorkloadKey& victim : result.victims) {
    const bool is_seen = may_read(victim.ns);
    evicts.push_back(boost::json::object{{"namespace", is_seen ? victim.ns : ""},
                                         {"name", is_seen ? victim.name : ""}});
  }
  boost::json::array buys;
  for (const auto& [group, nodes] : preview.scale_ups)
    buys.push_back(boost::json::object{{"group", group}, {"nodes", nodes}});
  const bool is_later = bid.kind == dialects::Bid::Kind::Later;
  return {{"starts", dialects::name_of(bid.kind)},
          {"reason", status::redact_names(bid.reason, status::mentioned_workloads(preview.refusal),
                                          may_read)},
          {"estimatedStart", encode_time(preview.estimate.start)},
          {"estimate", is_later ? status::describe(preview.estimate, format_time) : ""},
          {"where", result.placement},
          {"nodes", encode_strings(preview.nodes)},
          {"evicts", std::move(evicts)},
          {"buys", std::move(buys)},
          {"changes", encode_suggestions(preview.suggestions)}};
}

}  // namespace muster::views
