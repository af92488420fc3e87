#include "scheduler/cache/owners/workload_owner.h"

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include <gtest/gtest.h>

#include "formats/documents.h"
#include "scheduler/cache/workload_entry.h"

namespace muster::cache {
namespace {

// A Job of four pods that accepts a partial admission of two. `spec` adds fields to its spec.
dialects::Job shrinkable_job(const std::string& spec) {
  dialects::Job job;
  formats::read_documents(
      R"({apiVersion: batch/v1, kind: Job,
          metadata: {name: train, annotations: {kueue.x-k8s.io/job-min-parallelism: "2"}},
          spec: {parallelism: 4, completions: 4, )" +
          spec + "}}",
      "test", [&](const formats::Value& value, const auto& /*origin*/) {
        job = dialects::decode_job(value);
      });
  return job;
}

dialects::Job suspended_job() {
  return shrinkable_job(
      "suspend: true, template: {spec: {schedulerName: muster, containers: [{}]}}");
}

// The same Job after a resume has added a flavor's selector.
dialects::Job resumed_job(int parallelism) {
  dialects::Job job = shrinkable_job(
      "template: {spec: {schedulerName: muster, nodeSelector: {gpu: a100}, containers: [{}]}}");
  job.parallelism = parallelism;
  return job;
}

dialects::KueueWorkload workload_for(const WorkloadOwner& owner, std::optional<int> admitted_pods) {
  dialects::KueueWorkload workload{.metadata = {}, .pod_sets = owner.pod_sets({}, {})};
  if (admitted_pods) {
    workload.status.admission.emplace().pod_sets = {{.pod_set = "main", .pods = *admitted_pods}};
  }
  return workload;
}

TEST(BatchJobOwner, HasOneRoleAndOnePodSet) {
  const auto owner = make_owner(suspended_job());
  ASSERT_EQ(owner->roles().size(), 1);
  EXPECT_EQ(owner->roles()[0].count(), 4);
  const std::vector<dialects::PodSetSpec> sets = owner->pod_sets({}, {});
  ASSERT_EQ(sets.size(), 1);
  EXPECT_EQ(sets[0].name, "main");
  EXPECT_EQ(sets[0].count, 4);
  EXPECT_EQ(sets[0].min_count, 2);
  EXPECT_NE(owner->as<dialects::Job>(), nullptr);
  EXPECT_EQ(owner->as<dialects::PodGroup>(), nullptr);
}

TEST(BatchJobOwner, ResumesWithTheAdmittedCountAndEdits) {
  const auto owner = make_owner(suspended_job());
  std::vector<dialects::PodEdits> edits(1);
  edits[0].node_selector.set("gpu", "a100");
  const auto edit = std::get<dialects::EditJob>(owner->resume(workload_for(*owner, 3), edits, {}));
  EXPECT_TRUE(edit.resumes);
  EXPECT_FALSE(edit.gates);
  EXPECT_EQ(edit.parallelism, 3);
  EXPECT_EQ(edit.edits, edits[0]);
}

TEST(BatchJobOwner, RestoresItsTemplateAndSizeOnlyIfTheyChanged) {
  const auto original = make_owner(suspended_job());
  const dialects::KueueWorkload evicted = workload_for(*original, 3);
  EXPECT_FALSE(original->restore(evicted).has_value());
  const auto edit =
      std::get<dialects::EditJob>(make_owner(resumed_job(3))->restore(evicted).value());
  EXPECT_FALSE(edit.resumes);
  EXPECT_EQ(edit.parallelism, 4);
  EXPECT_EQ(edit.original, evicted.pod_sets[0].pods);
}

TEST(BatchJobOwner, UndoesALateResumeButNotAUsersEdit) {
  const dialects::KueueWorkload pending = workload_for(*make_owner(suspended_job()), std::nullopt);
  dialects::Job job = resumed_job(4);
  EXPECT_TRUE(std::get<dialects::SetSuspended>(make_owner(job)->undo_late_resume(pending).value())
                  .suspended);
  job.suspended = job.has_start_time = true;
  EXPECT_TRUE(std::holds_alternative<dialects::EditJob>(
      make_owner(job)->undo_late_resume(pending).value()));
  job.has_start_time = false;
  EXPECT_FALSE(make_owner(job)->undo_late_resume(pending).has_value());
}

TEST(BatchJobOwner, IsNotResizedByAPartialAdmission) {
  const dialects::KueueWorkload admitted = workload_for(*make_owner(suspended_job()), 3);
  EXPECT_FALSE(make_owner(resumed_job(3))->is_resized(admitted));
  EXPECT_TRUE(make_owner(resumed_job(2))->is_resized(admitted));
}

TEST(FrameworkOwner, GatesOnlyTheRolesOfAnotherSchedulerWhenItResumes) {
  dialects::FrameworkJob framework;
  framework.endpoint.api =
      std::make_shared<dialects::ApiResource>("JobSet", "jobset.x-k8s.io", "jobsets");
  framework.suspendable = framework.suspended = true;
  framework.roles = {{.name = "ours", .pods = suspended_job().pods, .template_at = {"spec"}},
                     {.name = "theirs", .pods = suspended_job().pods, .template_at = {"spec"}}};
  framework.roles[1].pods.common.edit().scheduler = "default-scheduler";
  const auto write = std::get<dialects::SetSuspended>(make_owner(framework)->resume({}, {}, {}));
  EXPECT_FALSE(write.suspended);
  ASSERT_EQ(write.gated.size(), 1);
  EXPECT_EQ(write.gated[0].name, "theirs");
}

TEST(BarePodsOwner, HasADeadlineOnlyIfEveryPodHasOne) {
  using std::chrono::minutes;
  std::vector<PodRecord> records(2);
  const WorkloadEntry entry{.pods = {{PodId{1}, &records.front()}, {PodId{2}, &records.back()}}};
  records[0].pod.spec.common.edit().deadline = minutes(5);
  EXPECT_EQ(entry.owner->deadline(entry), std::nullopt);
  records[1].pod.spec.common.edit().deadline = minutes(3);
  EXPECT_EQ(entry.owner->deadline(entry), minutes(5));
}

}  // namespace
}  // namespace muster::cache
