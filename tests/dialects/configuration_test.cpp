#include "dialects/muster/configuration.h"

#include <gmock/gmock.h>

#include "dialects/kueue/workload.h"
#include "tools/sandbox/temporary_folder.h"

namespace muster::dialects {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class Configuration : public testing::Test {
 protected:
  std::vector<std::string> read(const std::string& text) {
    return read_configuration(folder.write("config.yaml", text), settings);
  }

  sandbox::TemporaryFolder folder;
  Settings settings;
};

TEST_F(Configuration, OfKueueIsTakenForWhatApplies) {
  EXPECT_THAT(read(R"(
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
integrations: {frameworks: [batch/job]}
fairSharing: {preemptionStrategies: [LessThanOrEqualToFinalShare]}
waitForPodsReady:
  timeout: 10m
  blockAdmission: true
  requeuingStrategy: {timestamp: Creation, backoffBaseSeconds: 5, backoffLimitCount: 2}
)"),
              ElementsAre("integrations", "blockAdmission"));
  EXPECT_TRUE(settings.fair_sharing);
  EXPECT_FALSE(settings.fair_overshoot);
  EXPECT_EQ(settings.readiness.recovery_timeout, 10min);
  EXPECT_EQ(settings.readiness.base_backoff, 5s);
  EXPECT_EQ(settings.readiness.max_retries, 2);
}

TEST_F(Configuration, OfMusterHasNoFieldThatIsNotKnown) {
  EXPECT_THAT([&] { read("scorer: spread\nfairShare: true\n"); },
              testing::ThrowsMessage<formats::InputError>(
                  HasSubstr("config.yaml:1: there is no setting fairShare")));
}

TEST_F(Configuration, SetsHowWorkIsReserved) {
  read("reserveAfter: Never\nreserveTimeout: 2h\nreserveDepth: 5\ndefragment: yes\n");
  EXPECT_EQ(settings.reservations.after, std::nullopt);
  EXPECT_EQ(settings.reservations.timeout, 2h);
  EXPECT_EQ(settings.reservations.depth, 5);
  EXPECT_TRUE(settings.reservations.defragments);
}

TEST_F(Configuration, TransformsOneResourceByAnother) {
  read(R"(resources:
  transformations: [{input: memory-mb, strategy: Replace, multiplyBy: cards, outputs: {total-mb: 1, cpu: 100m}}]
)");
  EXPECT_EQ(settings.charging.charge_for({{"cards", 2}, {"memory-mb", 15}}),
            (Resources{{"cards", 2}, {"cpu", 3000}, {"total-mb", 30}}));
}

// The digest is from sha1sum.
TEST(Workloads, AreNamedAsKueueNamesThem) {
  EXPECT_EQ(workload_name({"Job.batch", "train", "u1"}), "job-train-e4af4");
}

}  // namespace
}  // namespace muster::dialects
