#include <gmock/gmock.h>

#include "dialects/multikueue/bid.h"
#include "dialects/multikueue/worker_copy.h"
#include "dialects/selector.h"
#include "support/object.h"

namespace muster::dialects {
namespace {

Object on_a_manager(std::string_view json) {
  const test::Object manifest(json);
  return Catalog({.multikueue = {.is_on = true}}).find(manifest)->decode(manifest);
}

TEST(ClusterSelector, IsReadAsKubectlReadsIt) {
  using enum Operator;
  EXPECT_EQ(parse_selector(" a=b, c == d,e!=f , g IN (h, i),j notin(k),example.com/l,!m,\r\n"),
            (Selector{{"a", In, {"b"}},
                      {"c", In, {"d"}},
                      {"e", NotIn, {"f"}},
                      {"g", In, {"h", "i"}},
                      {"j", NotIn, {"k"}},
                      {"example.com/l", Exists},
                      {"m", DoesNotExist}}));
  EXPECT_EQ(parse_selector(" "), Selector{});
  for (const char* slip : {"a: b", "a=b;c=d", "a=b c=d", "a in b", "a in (b", "=b", ","})
    EXPECT_THROW(parse_selector(slip), formats::InputError) << slip;
}

TEST(MultiKueueCluster, NamesASecretOfMustersOwnAndNothingElse) {
  const auto decode = [](const std::string& spec) {
    return decode_multikueue_cluster(
        test::Object(R"({"metadata":{"name":"w"},"spec":)" + spec + '}'));
  };
  EXPECT_EQ(decode(R"({"kubeConfig":{"location":"old"}})").secret, "old");
  EXPECT_EQ(decode(R"({"clusterSource":{"kubeConfig":{"location":"new"}}})").secret, "new");
  for (const char* spec : {R"({"kubeConfig":{"location":"a","locationType":"Path"}})",
                           R"({"kubeConfig":{"location":"other/a"}})",
                           R"({"clusterSource":{"clusterProfileRef":{"name":"a"}}})", "{}"}) {
    EXPECT_EQ(decode(spec).secret, "") << spec;
    EXPECT_NE(decode(spec).error, "") << spec;
  }
}

TEST(DispatchedCopy, LeavesBehindWhatIsTheManagersOwn) {
  Object original = on_a_manager(R"({"apiVersion":"kubeflow.org/v1","kind":"PyTorchJob",
    "metadata":{"name":"a","namespace":"n","uid":"u","finalizers":["f"],"resourceVersion":"7",
      "annotations":{"muster.dev/depends-on":"b","kept":"yes"}},
    "spec":{"runPolicy":{"managedBy":"kueue.x-k8s.io/multikueue","ttlSecondsAfterFinished":0}},
    "status":{"startTime":"then"}})");
  EXPECT_TRUE(as_owner_object(original)->delegated);
  EXPECT_FALSE(as_worker_copy(original));
  const std::string manifest = copy_manifest(*as_owner_object(original), {"team", "here", "east"});
  EXPECT_TRUE(same_json(manifest, R"({"apiVersion":"kubeflow.org/v1","kind":"PyTorchJob",
    "metadata":{"name":"a","namespace":"n","annotations":{"kept":"yes","muster.dev/original":"u",
      "muster.dev/sent-to":"east"},
      "labels":{"kueue.x-k8s.io/queue-name":"team","kueue.x-k8s.io/multikueue-origin":"here"}},
    "spec":{"runPolicy":{"suspend":true}}})"))
      << manifest;
}

TEST(DispatchedCopy, ThatStartsAgainTakesNoCountBackNorMovesTheStart) {
  Object job = on_a_manager(R"({"apiVersion":"batch/v1","kind":"Job","metadata":{"name":"a"},
    "status":{"startTime":"first","succeeded":2,"failed":1}})");
  const WorkerCopy copy{.status = R"({"startTime":"second","active":4,"failed":3})"};
  EXPECT_TRUE(same_json(mirrored_status(*as_owner_object(job), &copy, {}),
                        R"({"startTime":"first","active":4,"succeeded":2,"failed":3})"));
}

TEST(WorkersBid, ThatIsMissingOrGarbledIsARefusal) {
  const auto decode = [](const std::string& text) {
    return decode_bid(R"({"metadata":{"annotations":{"muster.dev/bid":")" + text + R"("}}})");
  };
  EXPECT_EQ(decode(R"({\"starts\":\"Later\",\"seconds\":5})"),
            (Bid{Bid::Kind::Later, "", std::chrono::seconds(5)}));
  EXPECT_THAT(decode("").reason, testing::HasSubstr("must serve the webhook"));
  for (const char* text : {"", "soon", "[]", R"({\"starts\":\"Soon\"})"})
    EXPECT_EQ(decode(text).kind, Bid::Kind::Never) << text;
}

}  // namespace
}  // namespace muster::dialects
