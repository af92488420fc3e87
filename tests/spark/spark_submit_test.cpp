// The real spark-submit makes the driver's pod. No container runs here, so the driver itself is
// then run beside the test, under that pod's name, and makes the executors' pods.

#include "e2e/cluster_test.h"
#include "tools/sandbox/programs.h"

namespace muster::test {
namespace {

using testing::IsEmpty;

class SparkSubmit : public ClusterTest {
 protected:
  std::unique_ptr<sandbox::Process> submit(const std::string& app, const std::string& mode) {
    const sandbox::ControlPlane& plane = sandbox().control_plane();
    const auto script = plane.folder().write(
        "main.py", "import time, pyspark\npyspark.SparkContext()\ntime.sleep(600)\n");
    const std::vector<std::string> settings = {
        "spark.kubernetes.scheduler.name=muster",
        "spark.kubernetes.driver.annotation.muster.dev/followers=3",
        "spark.kubernetes.driver.annotation.muster.dev/follower-requests=cpu=40,memory=2Gi",
        "spark.executor.instances=3",
        "spark.executor.cores=40",
        "spark.kubernetes.container.image=none",
        "spark.kubernetes.submission.waitAppCompletion=false",
        "spark.kubernetes.driver.pod.name=" + app,
        "spark.kubernetes.driver.label.app=" + app,
        "spark.kubernetes.executor.label.app=" + app,
        mode == "client" ? "spark.driver.host=127.0.0.1" : "spark.app.name=" + app,
        "spark.ui.enabled=false"};
    std::vector<std::string> command = {"/usr/bin/env",
                                        "KUBECONFIG=" + plane.kubeconfig().string(),
                                        "SPARK_LOCAL_IP=127.0.0.1",
                                        sandbox::find_program("spark-submit"),
                                        "--master=k8s://" + plane.url(),
                                        "--deploy-mode=" + mode};
    for (const std::string& setting : settings) command.push_back("--conf=" + setting);
    command.push_back("local://" + script.string());
    return std::make_unique<sandbox::Process>(command, plane.folder().path() / (app + mode));
  }
};

TEST_F(SparkSubmit, ASecondDriverCannotTakeTheRoomOfTheFirstOnesExecutors) {
  start({.cluster = {.blocks = 1, .racks_per_block = 1, .nodes_per_rack = 2}});
  sandbox().start_scheduler({"--leader-elect=false"});
  for (const char* app : {"first", "second"}) {
    const auto submission = submit(app, "cluster");
    ASSERT_EQ(submission->wait(), 0) << submission->log();
  }
  ASSERT_TRUE(binds("first", 1));
  ASSERT_TRUE(waits_saying("second", "followers"));

  const auto driver = submit("first", "client");
  ASSERT_TRUE(binds("first", 4)) << driver->log();
  EXPECT_THAT(nodes_of("second"), IsEmpty());
  driver->signal(SIGTERM);
  driver->wait();
  api().remove(kPod, "first");
  EXPECT_TRUE(binds("second", 1));
}

}  // namespace
}  // namespace muster::test
