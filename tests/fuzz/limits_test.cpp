// What docs/limits.md promises, and the faults that random input is too unlikely to find again.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <httplib.h>

#include "clients/kube/lease.h"
#include "dialects/catalog.h"
#include "dialects/volcano/job_status.h"
#include "formats/documents.h"
#include "fuzz/targets/targets.h"
#include "model/spelling.h"
#include "service/http/extender_server.h"
#include "tools/sandbox/port.h"

namespace muster::fuzz {
namespace {

using testing::HasSubstr;

// The number of each copy takes the place of its #.
std::string copies(int count, const std::string& text) {
  std::string all;
  for (int number = 0; number < count; ++number) {
    for (const char mark : text) all += mark == '#' ? std::to_string(number) : std::string(1, mark);
  }
  return all;
}

std::string lists_within_lists(size_t levels) {
  return std::string(levels, '[') + std::string(levels, ']');
}

std::string refusal_by(std::string_view target, const std::string& bytes) {
  try {
    std::ranges::find(targets(), target, &Target::name)->read(bytes);
    return "";
  } catch (const formats::InputError& error) {
    return error.what();
  }
}

dialects::Object decoded(const std::string& yaml) {
  dialects::Object object;
  formats::read_documents(yaml, "test", [&](const formats::Value& value, const auto& /*origin*/) {
    object = dialects::find_kind(value)->decode(value);
  });
  return object;
}

std::string pod_problem(const std::string& spec, const std::string& annotations = "") {
  return dialects::error_of(decoded("{kind: Pod, metadata: {name: a, annotations: {" + annotations +
                                    "}}, spec: {" + spec + "}}"));
}

TEST(Limits, OneOddObjectLeavesItsListReadable) {
  const auto list_with = [](const std::string& value) {
    return R"({"metadata":{"resourceVersion":"1"},"items":[{"spec":)" + value + "}]}";
  };
  EXPECT_EQ(refusal_by("watch", list_with(lists_within_lists(10'000))), "");
  EXPECT_EQ(refusal_by("watch", list_with("100000000000000000000")), "");
  EXPECT_THAT(refusal_by("watch", list_with(lists_within_lists(10'100))),
              HasSubstr("nested more than 10100 levels"));
}

TEST(Limits, WhatWasReadCanBeWrittenBack) {
  const std::string deep = lists_within_lists(300);
  const kube::Lease lease =
      kube::decode_lease(R"({"metadata":{"resourceVersion":"1","a":)" + deep + "}}");
  EXPECT_THAT(kube::encode_lease(lease, "a"), HasSubstr(deep));
}

TEST(Limits, AliasesAreWeighedBeforeALargeFileIsExpanded) {
  const std::string anchor = "a: &a " + std::string(1 << 20, 'x') + "\n";
  const std::string text = "b: &b " + std::string(1 << 20, 'x') + "\nc: [" + copies(20, "*b,") +
                           "]\n---\n" + anchor + "d: [" + copies(1000, "*a,") + "]";
  int documents = 0;
  EXPECT_THAT(
      [&] { formats::read_documents(text, "f", [&](const auto&, const auto&) { ++documents; }); },
      testing::ThrowsMessage<formats::InputError>(HasSubstr("f:5: aliases expand")));
  EXPECT_EQ(documents, 0);
}

TEST(Limits, OnWhatAPodAsksFor) {
  const auto resources = [](int count) {
    return "containers: [{resources: {limits: {" + copies(count, "a/r#: 1,") + "}}}]";
  };
  EXPECT_EQ(pod_problem(resources(1000)), "");
  EXPECT_EQ(pod_problem(resources(1001)), "names over 1000 resources");
  const std::string many = copies(501, "{resources: {limits: {a/r#: 1, b/r#: 1}}},");
  EXPECT_EQ(pod_problem("containers: [" + many + "]"), "names over 1000 resources");
  EXPECT_EQ(pod_problem("containers: [{}], initContainers: [" + many + "]"),
            "names over 1000 resources");
  EXPECT_EQ(pod_problem("containers: [" + copies(10000, "{},") + "]"), "");

  const std::string tiles =
      "{resources: {limits: {gpu.intel.com/i915: 128, gpu.intel.com/tiles: 128}}},";
  EXPECT_EQ(pod_problem("containers: [" + tiles + "]"), "");
  EXPECT_THAT(pod_problem("containers: [" + tiles + tiles + "]"), HasSubstr("over 128 cards"));
  EXPECT_THAT(
      pod_problem("containers: [" + tiles + "]", "gas-allow: '" + copies(10'001, "c#,") + "'"),
      HasSubstr("over 10000 entries"));
}

TEST(Limits, OnWhatIsCopiedForEachOfMany) {
  const std::string word(5000, 'a');
  EXPECT_THAT(refusal_by("yaml", "{kind: " + word + "List, items: [{}]}"),
              HasSubstr("over 512 characters"));
  EXPECT_THAT(refusal_by("slurm", "SwitchName=" + word + " Nodes=a"), HasSubstr("is too long"));
  EXPECT_THAT(refusal_by("import", "<allocations><queue name='" + word + "'/></allocations>"),
              HasSubstr("is too long"));
  const std::string partition = "partitions: [{name: default, queues: [";
  EXPECT_THAT(refusal_by("yunikorn", partition + "{name: a, childtemplate: {properties: {a: " +
                                         word + "}}}]}]"),
              HasSubstr("childtemplate: is over 4 KiB"));
  EXPECT_THAT(refusal_by("yunikorn", partition + copies(50'000, "{name: q#},") + "]}]"),
              HasSubstr("over 50000 queues"));
  EXPECT_EQ(did_you_mean(word + 'b', {word + 'c'}), "");
}

TEST(Limits, VolcanosConfigurationIsUnwrappedOnce) {
  EXPECT_THAT(
      refusal_by(
          "import",
          R"(data: {volcano-scheduler.conf: "data: {volcano-scheduler.conf: 'actions: preempt'}"})"),
      HasSubstr("it is neither"));
}

TEST(Limits, ARoleIsAtSomeField) {
  EXPECT_THAT(refusal_by("configuration",
                         "{kind: JobKind, name: A, group: b, versions: v1, roles: [{at: $.}]}"),
              HasSubstr("a role needs the field at"));
}

TEST(Limits, NoCountOrTimeOverflows) {
  EXPECT_TRUE(parse_time("9999-12-31T23:59:59Z"));
  EXPECT_FALSE(parse_time("300000000-01-01T00:00:00Z"));
  EXPECT_LT(std::get<dialects::Job>(decoded("{kind: Job, metadata: {name: a}, status: {failed: 1}, "
                                            "spec: {backoffLimit: -9223372036854775808}}"))
                .retries_left(),
            0);
  EXPECT_GT(std::get<dialects::KueueWorkload>(
                decoded("{kind: Workload, metadata: {name: a}, status: {schedulingStats: "
                        "{evictions: [{count: 2147483647}, {count: 9}]}}}"))
                .status.evictions.at(""),
            0);
  const dialects::volcano::VolcanoJobStatus status{
      .counts = {{"a", {{"Running", INT32_MAX}}}, {"b", {{"Running", 1}}}}};
  EXPECT_THAT(dialects::volcano::encode_status({}, status, {}),
              HasSubstr(R"("running":2147483648)"));
}

TEST(Limits, ARequestCannotPassItsSizeByHidingIt) {
  const sandbox::Port port;
  const std::string address = port.address();
  const service::Listener listener =
      service::serve_extender(address, [](bool, const std::string&) { return "{}"; });
  const auto answer_to = [&](const auto& body, const httplib::Headers& headers = {}) {
    const httplib::Result result =
        httplib::Client(address).Post("/scheduler/filter", headers, body, "application/json");
    return result ? fmt::format("{} {}", result->status, result->body) : "no answer";
  };
  EXPECT_EQ(answer_to(std::string("{}")), "200 {}");
  EXPECT_THAT(answer_to(std::string((64 << 20) + 1, ' ')),
              testing::MatchesRegex("413 .*over the limit of 64 MiB.*"));
  EXPECT_THAT(answer_to(std::string("{}"), {{"Content-Encoding", "gzip"}}),
              testing::StartsWith("411"));
  EXPECT_THAT(answer_to(std::string("0\r\n\r\n"), {{"Transfer-Encoding", "chunked"}}),
              testing::StartsWith("411"));
}

}  // namespace
}  // namespace muster::fuzz
