#include <gmock/gmock.h>

#include "dialects/version_discovery.h"

namespace muster::dialects {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr const char* kRayWarning =
    "RayJob of ray.io/v2 is left alone, since Muster reads only v1 and v1alpha1";

TEST(Versions, AnUnknownOneIsNotReadAndHasAWarning) {
  const Catalog catalog;
  formats::JsonParser parser;
  formats::Value object = parser.parse(R"({"apiVersion":"ray.io/v2","kind":"RayJob"})");
  EXPECT_FALSE(catalog.find(object));
  EXPECT_EQ(catalog.version_warning(object), kRayWarning);

  object = parser.parse(R"({"apiVersion":"ray.io/v1","kind":"RayJob"})");
  EXPECT_TRUE(catalog.find(object));
  EXPECT_EQ(catalog.version_warning(object), "");
  EXPECT_EQ(catalog.version_warning(parser.parse(R"({"apiVersion":"a.io/v2","kind":"Job"})")), "");
}

// Of a server that has the RayJobs of v2, and these resources in v1.
std::vector<std::string> surveyed_warnings(const std::string& in_v1) {
  const std::map<std::string, std::string> answers = {
      {"/apis", R"({"groups":[
          {"name":"batch","versions":[{"groupVersion":"batch/v1","version":"v1"}]},
          {"name":"ray.io","versions":[{"groupVersion":"ray.io/v2","version":"v2"},
                                       {"groupVersion":"ray.io/v1","version":"v1"}]}]})"},
      {"/apis/ray.io/v2", R"({"groupVersion":"ray.io/v2","resources":[{"name":"rayjobs"}]})"},
      {"/apis/ray.io/v1",
       R"({"groupVersion":"ray.io/v1","resources":[{"name":")" + in_v1 + "\"}]}"}};
  VersionDiscovery survey(kinds());
  while (!survey.is_done()) survey.read(answers.at(survey.path()));
  std::vector<std::string> warnings;
  for (const UnknownVersions& unknown : survey.result()) warnings.push_back(unknown.warning());
  return warnings;
}

TEST(Versions, AKindIsUnknownOnlyIfNoneOfItsServedOnesIsRead) {
  EXPECT_THAT(surveyed_warnings("rayclusters"), ElementsAre(kRayWarning));
  EXPECT_THAT(surveyed_warnings("rayjobs"), IsEmpty());
}

}  // namespace
}  // namespace muster::dialects
