#include "service/views/lists.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <absl/strings/numbers.h>

#include "dialects/fields.h"
#include "dialects/selector.h"
#include "scheduler/status/messages.h"
#include "service/views/access.h"
#include "service/views/json.h"

namespace muster::views {
namespace {

namespace json = boost::json;
using status::NodeRow;
using status::QueueRow;
using status::WorkloadRow;

size_t count_in(const ViewQuery& query, const std::string& name, size_t absent) {
  size_t count = absent;
  if (query[name].empty() || absl::SimpleAtoi(query[name], &count)) return count;
  throw HttpError(400, name + " must be a whole number");
}

Selector selector_in(const ViewQuery& query) try {
  return dialects::parse_selector(query["labelSelector"]);
} catch (const formats::InputError& error) {
  throw HttpError(400, error.what());
}

// Applies the query's offset and limit, and encodes only the rows of that page.
template <typename Rows, typename Encode>
json::object page_of(const Rows& rows, const ViewQuery& query, const Encode& encode_row) {
  const size_t first = std::min(count_in(query, "offset", 0), rows.size());
  const size_t count = std::min(count_in(query, "limit", rows.size()), rows.size() - first);
  json::array items;
  for (size_t index = first; index < first + count; ++index)
    items.push_back(encode_row(rows[index]));
  return {{"total", rows.size()}, {"items", std::move(items)}};
}

template <typename Rows, typename Test>
auto rows_where(const Rows& rows, const Test& is_wanted) {
  std::vector<const typename Rows::value_type*> wanted;
  for (const auto& row : rows) {
    if (is_wanted(row)) wanted.push_back(&row);
  }
  return wanted;
}

json::object list_workloads(const ViewQuery& query, const StatusSnapshot& snapshot,
                            const MayRead& may_read) {
  const auto allows = [](const std::string& wanted, std::string_view value) {
    return wanted.empty() || dialects::equals_ignoring_case(wanted, value);
  };
  const std::string ns = query["namespace"];
  const std::string state = query["state"];
  const std::string queue = query["queue"];
  const std::string user = query["user"];
  const std::string search = query["search"];
  const Selector selector = selector_in(query);
  auto rows = rows_where(snapshot.workloads, [&](const WorkloadRow& row) {
    return allows(ns, row.ns) && allows(state, status::name_of(row.state)) &&
           allows(queue, row.queue) && allows(user, row.user) &&
           row.name.find(search) != std::string::npos && matches(selector, row.labels) &&
           may_read(row.ns);
  });
  if (query["sort"] == "start") {
    std::ranges::stable_sort(rows, {}, [](const WorkloadRow* row) {
      return std::min(row->started, row->estimated_start);
    });
  }
  return page_of(rows, query, [&](const WorkloadRow* row) { return encode(*row, may_read); });
}

json::object list_nodes(const ViewQuery& query, const StatusSnapshot& snapshot,
                        const MayRead& may_read) {
  const auto rows = rows_where(snapshot.nodes, [selector = selector_in(query)](const NodeRow& row) {
    return matches(selector, row.labels);
  });
  json::object page = page_of(rows, query, [&](const NodeRow* row) {
    json::array pods;
    for (const auto& [ns, workload, rank] : row->pods) {
      const bool is_seen = may_read(ns);
      pods.push_back(
          {{"namespace", is_seen ? ns : ""}, {"name", is_seen ? workload : ""}, {"rank", rank}});
    }
    return json::object{{"name", row->name},
                        {"path", encode_strings(row->path)},
                        {"gpus", row->gpus},
                        {"freeGpus", row->free_gpus},
                        {"health", row->health},
                        {"note", row->note},
                        {"reserved", row->is_reserved},
                        {"pods", std::move(pods)}};
  });
  page["levels"] = encode_strings(snapshot.levels);
  return page;
}

struct WorkloadCounts {
  int pending = 0;
  int running = 0;
  std::map<std::string_view, Amount> gpus_by_user = {};  // in thousandths

  void count(const WorkloadRow& row) {
    pending += row.state == status::WorkloadState::Pending ? 1 : 0;
    running += row.state == status::WorkloadState::Running ? 1 : 0;
  }
};

// A parent's counts include those of the queues below it.
std::map<std::string_view, WorkloadCounts> count_by_queue(const StatusSnapshot& snapshot,
                                                          const MayRead& may_read) {
  std::map<std::string_view, WorkloadCounts> counts_by_name;
  for (const WorkloadRow& row : snapshot.workloads) {
    WorkloadCounts& counts = counts_by_name[row.queue];
    counts.count(row);
    if (row.state == status::WorkloadState::Running && may_read(row.ns))
      counts.gpus_by_user[row.user] += row.gpu_thousandths;
  }
  for (const QueueRow& queue : snapshot.queues | std::views::reverse) {
    const WorkloadCounts& own = counts_by_name[queue.name];
    WorkloadCounts& above = counts_by_name[queue.parent];
    above.pending += own.pending;
    above.running += own.running;
    for (const auto& [user, gpus] : own.gpus_by_user) above.gpus_by_user[user] += gpus;
  }
  return counts_by_name;
}

json::object encode(const QueueRow& row, const WorkloadCounts& counts) {
  json::array resources;
  for (const auto& [flavor, resource, used, nominal, borrowed, max] : row.usage) {
    resources.push_back({{"flavor", flavor},
                         {"resource", resource},
                         {"used", encode_number(used)},
                         {"entitled", encode_number(nominal)},
                         {"borrowed", encode_number(borrowed)},
                         {"ceiling", max ? encode_number(*max) : json::value()}});
  }
  json::array users;
  for (const auto& [user, gpus] : counts.gpus_by_user)
    users.push_back(json::object{{"user", user}, {"gpus", encode_thousandths(gpus)}});
  return {{"name", row.name},
          {"parent", row.parent},
          {"depth", row.depth},
          {"fault", row.inactive_message},
          {"weight", encode_number(row.weight)},
          {"share", encode_number(row.share)},
          {"pending", counts.pending},
          {"running", counts.running},
          {"resources", resources},
          {"users", users}};
}

json::object list_reservations(const ViewQuery& query, const StatusSnapshot& snapshot,
                               const MayRead& may_read) {
  const auto rows = rows_where(snapshot.reservations, [&](const json::value& row) {
    const std::string ns(row.at("namespace").as_string());
    return (query["namespace"].empty() || query["namespace"] == ns) && may_read(ns);
  });
  return page_of(rows, query, [](const json::value* row) { return *row; });
}

json::object list_clusters(const ViewQuery& query, const StatusSnapshot& snapshot) {
  std::map<std::string_view, WorkloadCounts> counts_by_name;
  for (const WorkloadRow& row : snapshot.workloads) counts_by_name[row.cluster].count(row);
  const auto rows =
      rows_where(snapshot.clusters, [selector = selector_in(query)](const ClusterRow& row) {
        return matches(selector, row.labels);
      });
  return page_of(rows, query, [&](const ClusterRow* row) {
    json::object fields = row->fields;
    const WorkloadCounts& counts = counts_by_name[row->fields.at("name").as_string()];
    fields.insert({{"pending", counts.pending}, {"running", counts.running}});
    return fields;
  });
}

}  // namespace

std::optional<json::object> list_for(const ViewQuery& query, const StatusSnapshot& snapshot,
                                     const MayRead& may_read) {
  if (!query["namespace"].empty()) require_access(query["namespace"], may_read);
  if (query.route == "workloads") return list_workloads(query, snapshot, may_read);
  if (query.route == "nodes") return list_nodes(query, snapshot, may_read);
  if (query.route == "reservations") return list_reservations(query, snapshot, may_read);
  if (query.route == "clusters") return list_clusters(query, snapshot);
  if (query.route == "groups") return page_of(snapshot.node_groups, query, std::identity());
  if (query.route != "queues") return std::nullopt;
  std::map<std::string_view, WorkloadCounts> counts_by_name = count_by_queue(snapshot, may_read);
  return page_of(snapshot.queues, query,
                 [&](const QueueRow& row) { return encode(row, counts_by_name[row.name]); });
}

json::object overview_of(const StatusSnapshot& snapshot) {
  Amount gpus = 0;
  Amount free_gpus = 0;
  for (const NodeRow& node : snapshot.nodes) {
    gpus += node.gpus;
    free_gpus += node.free_gpus;
  }
  WorkloadCounts counts;
  for (const WorkloadRow& row : snapshot.workloads) counts.count(row);
  return {{"nodes", snapshot.nodes.size()}, {"gpus", gpus},
          {"freeGpus", free_gpus},          {"pending", counts.pending},
          {"running", counts.running},      {"reservations", snapshot.reservations.size()}};
}

json::object encode(const WorkloadRow& row, const MayRead& may_read) {
  return {{"namespace", row.ns},
          {"name", row.name},
          {"kind", row.kind},
          {"state", status::name_of(row.state)},
          {"queue", row.queue},
          {"user", row.user},
          {"priority", row.priority},
          {"pods", row.pods},
          {"gpus", encode_thousandths(row.gpu_thousandths)},
          {"position", row.position > 0 ? json::value(row.position) : json::value()},
          {"code", row.pending_reason ? status::names_of(*row.pending_reason).code : ""},
          {"reason", status::redact_names(row.reason, row.mentioned_workloads, may_read)},
          {"estimatedStart", encode_time(row.estimated_start)},
          {"estimate", row.estimate},
          {"created", encode_time(row.created)},
          {"started", encode_time(row.started)},
          {"expectedEnd", encode_time(row.expected_end)},
          {"where", row.placement},
          {"cluster", row.cluster}};
}

}  // namespace muster::views
