// What would become of a manifest, were it submitted now.
#include <fmt/format.h>

#include "dialects/frameworks/json_edits.h"
#include "dialects/intake.h"
#include "inspect/answers.h"
#include "inspect/lists.h"
#include "runtime/bidding.h"
#include "views/reason.h"
#include "views/whereabouts.h"

namespace muster::inspect {
namespace {

// A lone pod is placed as a Job of one would be.
dialects::Job job_around(const dialects::Pod& pod) {
  dialects::Job job(pod.metadata);
  job.pods = pod.spec;
  job.queueing = *pod.queueing;
  job.time_wishes = pod.spec.common->time_wishes;
  return job;
}

dialects::Object work_in(const Query& query, const dialects::Catalog& catalog) try {
  objects::JsonParser parser;
  const objects::Value manifest = parser.parse(query.body);
  const dialects::Kind* kind = catalog.find(manifest);
  dialects::Object work = kind ? kind->decode(manifest) : dialects::Object();
  const auto* pod = std::get_if<dialects::Pod>(&work);
  if (kind && pod && pod->membership->group.empty() && !pod->spec.common->link)
    work = job_around(*pod);
  dialects::Submission* owner = dialects::submission_in(work);
  if (!owner || std::holds_alternative<dialects::PodGroup>(work)) {
    throw Declined(422,
                   fmt::format("this {} cannot be planned by itself; give a Job, a framework's "
                               "job or a lone pod, or use muster snapshot and muster simulate",
                               manifest["kind"].text()));
  }
  if (!manifest["metadata"]["namespace"] && !query["namespace"].empty())
    owner->metadata.space = query["namespace"];
  return work;
} catch (const objects::InputError& error) {
  throw Declined(400, error.what());
}

struct Outline {
  engine::Preview preview;
  std::string where = {};
  std::vector<assembly::Identity> victims = {};
};

Outline outline(dialects::Object work, const dialects::JobKinds& kinds,
                runtime::Scheduler& scheduler, Time now) {
  const assembly::QueueBook& book = scheduler.cache().queues();
  const dialects::Submission& owner = *dialects::submission_in(work);
  const dialects::Unlabelled unlabelled = book.unlabelled(owner.metadata.space);
  if (auto* job = std::get_if<dialects::Job>(&work))
    dialects::take_in(*job, scheduler.settings(), unlabelled, kinds);
  if (auto* framework = std::get_if<dialects::Framework>(&work))
    dialects::take_in(*framework, scheduler.settings(), unlabelled, kinds);
  if (book.route(owner.metadata.space, owner.queueing.queue).dispatches)
    throw Declined(422,
                   "its queue sends work to other clusters; plan it in a worker, with --context");
  Outline outline{scheduler.preview(std::move(work), now, true)};
  const engine::Engine& engine = scheduler.engine();
  outline.where = views::whereabouts(outline.preview.nodes, engine.ledger(), engine.topology());
  for (const WorkloadId id : outline.preview.victims)
    outline.victims.push_back(*scheduler.cache().assembly(id)->identity);
  return outline;
}

}  // namespace

boost::json::object Answers::plan(const Query& query, const MayRead& may_read) {
  dialects::Object work = work_in(query, catalog_);
  require_access(dialects::metadata_of(work).space, may_read);
  Outline result;
  dialects::Bid bid;
  consult_([&](runtime::Scheduler& scheduler, Time now) {
    result = outline(std::move(work), catalog_.job_kinds(), scheduler, now);
    bid = runtime::bid_from(result.preview, now);
  });
  const engine::Preview& preview = result.preview;
  boost::json::array evicts;
  for (const assembly::Identity& victim : result.victims) {
    const bool is_seen = may_read(victim.space);
    evicts.push_back(boost::json::object{{"namespace", is_seen ? victim.space : ""},
                                         {"name", is_seen ? victim.name : ""}});
  }
  boost::json::array buys;
  for (const auto& [group, nodes] : preview.purchases)
    buys.push_back(boost::json::object{{"group", group}, {"nodes", nodes}});
  boost::json::array changes;
  for (const engine::Remedy& remedy : preview.remedies)
    changes.emplace_back(views::describe(remedy));
  const bool is_later = bid.kind == dialects::Bid::Kind::Later;
  return {{"starts", dialects::name_of(bid.kind)},
          {"reason", discreetly(bid.reason, views::mention_in(preview.refusal), may_read)},
          {"estimatedStart", encode_time(preview.estimate.start)},
          {"estimate", is_later ? views::describe(preview.estimate, format_time) : ""},
          {"where", result.where},
          {"nodes", boost::json::array(preview.nodes.begin(), preview.nodes.end())},
          {"evicts", std::move(evicts)},
          {"buys", std::move(buys)},
          {"changes", std::move(changes)}};
}

}  // namespace muster::inspect
