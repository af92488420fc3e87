#include "dialects/dispatch/passport.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>
#include <re2/re2.h>

#include "dialects/dispatch/multikueue.h"
#include "dialects/fields.h"
#include "dialects/volcano/group.h"

namespace muster::dialects {
namespace {

using objects::Value;

std::optional<Requirement> take_requirement(re2::StringPiece& text) {
  static const RE2 kComparison(R"(\s*([\w./-]+)\s*(!=|==?)\s*([\w.-]*)\s*(?:,|$))");
  static const RE2 kMembership(R"(\s*([\w./-]+)\s+((?i)in|notin)\s*\(([\w\s.,-]*)\)\s*(?:,|$))");
  static const RE2 kPresence(R"(\s*(!?)\s*([\w./-]+)\s*(?:,|$))");
  std::string key;
  std::string verb;
  std::string values;
  if (RE2::Consume(&text, kComparison, &key, &verb, &values))
    return Requirement{key, verb == "!=" ? Operator::NotIn : Operator::In, {values}};
  if (RE2::Consume(&text, kMembership, &key, &verb, &values)) {
    return Requirement{key, equals_ignoring_case(verb, "in") ? Operator::In : Operator::NotIn,
                       absl::StrSplit(values, absl::ByAnyChar(", \t\r\n"), absl::SkipEmpty())};
  }
  if (RE2::Consume(&text, kPresence, &verb, &key))
    return Requirement{key, verb.empty() ? Operator::Exists : Operator::DoesNotExist};
  return std::nullopt;
}

}  // namespace

Selector parse_selector(std::string_view text) {
  const absl::string_view trimmed = absl::StripAsciiWhitespace({text.data(), text.size()});
  Selector selector;
  for (re2::StringPiece rest(trimmed.data(), trimmed.size()); !rest.empty();) {
    std::optional<Requirement> requirement = take_requirement(rest);
    if (!requirement)
      throw objects::InputError("expected a selector such as region=eu,tier in (a,b)");
    selector.push_back(std::move(*requirement));
  }
  return selector;
}

bool can_travel(const Api& api) {
  return !api.managed_by_at.empty() || api.type == volcano::kJobType;
}

void add_passport(const Value& object, Submission& work) {
  Passport passport{object.json(), object["status"] ? object["status"].json() : "{}"};
  note_problem(passport.problem, [&] {
    Value manager = object;
    const Keys& way = work.endpoint.api->managed_by_at;
    for (const std::string& key : way) manager = manager[key];
    work.delegated = !way.empty() && manager.text() == kDispatchController;

    const Value annotations = object["metadata"]["annotations"];
    passport.original = annotations[kOriginalAnnotation].text();
    passport.sent_to = annotations[kSentToAnnotation].text();
    // Set first, so that a value that cannot be read errs on the safe side.
    const Value requeues = annotations["muster.dev/requeue-when-lost"];
    passport.is_requeued_when_lost = !requeues;
    passport.is_requeued_when_lost = requeues.boolean().value_or(true);
    const Value clusters = annotations["muster.dev/cluster-selector"];
    const std::string selector = clusters.text();
    try {
      passport.clusters = parse_selector(selector);
    } catch (const objects::InputError& error) {
      clusters.reject(error.what());
    }
  });
  work.passport = std::make_shared<Passport>(std::move(passport));
}

}  // namespace muster::dialects
