#include "service/views/status_snapshot.h"

#include <algorithm>
#include <cstring>
#include <map>

namespace muster::views {
namespace {

using Families = std::multimap<std::string, QueueRow>;  // by parent

bool is_listed_before(const WorkloadRow& left, const WorkloadRow& right) {
  using State = status::WorkloadState;
  const auto part = [](const WorkloadRow& row) { return std::min(row.state, State::Finished); };
  if (part(left) != part(right)) return part(left) < part(right);
  if (left.state != State::Pending)
    return std::tie(right.created, left.ns, left.name) <
           std::tie(left.created, right.ns, right.name);
  return std::tie(left.queue, right.priority, left.created, left.ns, left.name) <
         std::tie(right.queue, left.priority, right.created, right.ns, right.name);
}

// As people count: n2 comes before n10.
bool is_nearer_the_start(const NodeRow& left, const NodeRow& right) {
  const auto [ours, theirs] = std::ranges::mismatch(left.path, right.path);
  return ours == left.path.end() || theirs == right.path.end()
             ? strverscmp(left.name.c_str(), right.name.c_str()) < 0
             : strverscmp(ours->c_str(), theirs->c_str()) < 0;
}

// The engine counts above a queue only what it has not kept for itself, and people expect all.
void add_subtrees(const std::string& parent, int depth, const Families& families,
                  std::vector<QueueRow>& rows) {
  const size_t above = rows.size() - 1;
  const auto [first, last] = families.equal_range(parent);
  if (depth > 0 && first != last) {
    for (QueueRow::Usage& usage : rows[above].usage) usage.used = 0;
  }
  for (auto child = first; child != last; ++child) {
    const size_t own = rows.size();
    rows.emplace_back(child->second).depth = depth;
    add_subtrees(child->second.name, depth + 1, families, rows);
    if (depth == 0) continue;
    for (QueueRow::Usage& sum : rows[above].usage) {
      for (const QueueRow::Usage& usage : rows[own].usage)
        sum.used += usage.flavor == sum.flavor && usage.resource == sum.resource ? usage.used : 0;
    }
  }
}

}  // namespace

void StatusSnapshot::sort() {
  std::ranges::sort(workloads, is_listed_before);
  std::map<std::string_view, int> lengths;
  for (WorkloadRow& row : workloads) {
    const bool is_in_line = row.code != "Held" && row.code != "Invalid" && row.code != "Starting";
    if (row.state == status::WorkloadState::Pending && is_in_line)
      row.position = ++lengths[row.queue];
  }
  std::ranges::sort(nodes, is_nearer_the_start);
  std::ranges::sort(queues, {}, &QueueRow::name);
  Families families;
  for (const QueueRow& row : std::exchange(queues, {})) families.emplace(row.parent, row);
  add_subtrees("", 0, families, queues);
}

boost::json::value encode_time(Time time) {
  return time == kNever ? boost::json::value() : boost::json::string(format_time(time));
}

boost::json::value encode_number(double number) {
  const auto whole = static_cast<int64_t>(std::min(number, 1e18));
  return static_cast<double>(whole) == number || number > 1e18 ? boost::json::value(whole) : number;
}

boost::json::value encode_thousandths(Amount thousandths) {
  return encode_number(static_cast<double>(thousandths) / kWholeCard);
}

}  // namespace muster::views
