#include <boost/json/serialize.hpp>
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "dialects/kueue/stored_pod_sets.h"
#include "dialects/writes.h"
#include "formats/editable.h"

namespace muster::dialects {
namespace {

using testing::ElementsAre;
using testing::ElementsAreArray;

// A Workload as the API server would hold it after Muster's writes.
class StoredPodSets : public testing::Test {
 protected:
  void create(const std::vector<std::string>& names, size_t most_sets) {
    KueueWorkload draft{.metadata = {"team", "work"}, .owners = {{"Pod", "a", "u"}}};
    for (const std::string& name : names) {
      const int count = static_cast<int>(draft.pod_sets.size()) + 1;
      const std::string pods = fmt::format(
          R"({{"spec": {{"containers": [{{"resources": {{"requests": {{"cpu": {}}}}}}}]}}}})",
          count);
      draft.pod_sets.push_back({name, count, {}, decode_pod_template(parser_.parse(pods))});
    }
    object_ = body_of(CreateWorkload{draft.metadata, draft, most_sets});
  }

  void write(const WorkloadStatus& status, bool sets_admission) {
    const boost::json::object patch = body_of(SetWorkloadStatus{{}, status, sets_admission});
    if (!object_.contains("status")) object_["status"].emplace_object();
    for (const auto& [key, value] : patch.at("status").as_object())
      object_["status"].as_object()[key] = value;
  }

  WorkloadStatus admit() {
    WorkloadStatus status = read().status;
    status.admission = {"team"};
    for (const PodSetSpec& set : read().pod_sets) {
      status.admission->pod_sets.push_back({set.name,
                                            set.count,
                                            Resources{{"cpu", set.count * Amount{1000}}},
                                            {{"cpu", fmt::format("flavor-{}", set.count)}}});
    }
    write(status, true);
    return status;
  }

  formats::Value stored() { return parser_.parse(boost::json::serialize(object_)); }
  KueueWorkload read() { return decode_workload(stored()); }

  static std::vector<std::string> names_in(const formats::Value& list) {
    std::vector<std::string> names;
    for (const formats::Value& item : list.items()) names.push_back(item["name"].text());
    return names;
  }

 private:
  static boost::json::object body_of(const AnyWrite& write) {
    return formats::parse_editable(requests_for(write, {}).at(0).body).as_object();
  }

  formats::JsonParser parser_;
  boost::json::object object_;
};

TEST_F(StoredPodSets, NamesAreStoredAsDistinctDnsLabelsAndReadBackAsTheyWere) {
  create({"gpuWorkers", "gpuworkers", "a_b.", "_", std::string(70, 'x')}, SIZE_MAX);
  const WorkloadStatus status = admit();
  const std::vector<std::string> labels = {"gpuworkers-2", "gpuworkers", "a-b", "set",
                                           std::string(63, 'x')};
  EXPECT_THAT(names_in(stored()["spec"]["podSets"]), ElementsAreArray(labels));
  EXPECT_THAT(names_in(stored()["status"]["admission"]["podSetAssignments"]),
              ElementsAreArray(labels));
  EXPECT_EQ(read().pod_sets.at(0).name, "gpuWorkers");
  EXPECT_EQ(read().status.admission, status.admission);
}

TEST_F(StoredPodSets, ThoseBeyondTheLimitAreStoredAsOneAndLoseNothing) {
  create({"head", "b", "others", "dD"}, 2);
  const WorkloadStatus status = admit();
  EXPECT_THAT(names_in(stored()["spec"]["podSets"]), ElementsAre("head", "others-2"));
  const formats::Value sum = stored()["status"]["admission"]["podSetAssignments"].items().at(1);
  EXPECT_EQ(sum["count"].integer(), 2 + 3 + 4);
  EXPECT_EQ(sum["resourceUsage"]["cpu"].text(), "9");

  WorkloadStatus later = read().status;
  later.reclaimable = {{"head", 1}, {"b", 1}, {"dD", 2}};
  write(later, false);
  EXPECT_THAT(names_in(stored()["status"]["reclaimablePods"]), ElementsAre("head", "others-2"));
  const KueueWorkload workload = read();
  EXPECT_EQ(workload.status.admission, status.admission);
  EXPECT_EQ(workload.status.reclaimable, later.reclaimable);
  ASSERT_EQ(workload.pod_sets.size(), 4);
  EXPECT_EQ(workload.pod_sets[3].pods.shape->requests["cpu"], 4000);

  later = workload.status;
  later.admission.reset();
  write(later, true);
  EXPECT_FALSE(read().status.conditions.find(kPodSetsCondition));
}

}  // namespace
}  // namespace muster::dialects
