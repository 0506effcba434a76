// Trouble with the agent's disk fails no request.
#include <filesystem>
#include <fstream>

#include <sched.h>
#include <sys/mount.h>

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {
namespace {

using standin::Conversation;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

// A small file system of this process's own.
class SmallDisk {
 public:
  explicit SmallDisk(std::string folder) : folder_(std::move(folder)) {
    std::filesystem::create_directory(folder_);
    mounted_ = unshare(CLONE_NEWNS) == 0 &&
               mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
               mount("tmpfs", folder_.c_str(), "tmpfs", 0, "size=4m") == 0;
  }
  ~SmallDisk() { umount2(folder_.c_str(), MNT_DETACH); }

  bool mounted() const { return mounted_; }
  void Fill() const {
    std::ofstream(folder_ + "/filler", std::ios::app) << std::string(4 << 20, 'x');
  }
  void MakeRoom() const { std::filesystem::remove(folder_ + "/filler"); }

 private:
  std::string folder_;
  bool mounted_ = false;
};

class StorageTest : public ::testing::Test {
 protected:
  Conversation Open(std::string prompt) const {
    return Conversation(
        {.tools = standin::SampleTools({"Read", "Workflow"}), .prompt = std::move(prompt)});
  }

  void ExpectPruned(Conversation& talk, const AgentProcess& agent) {
    EXPECT_EQ(talk.Turn(agent.To("anthropic"), {.calls = {{"Read"}}}).status, 200);
    EXPECT_THAT(stand_in_.provider.Last().receipt.question.tools, ElementsAre("Read"));
  }

  static bool Logs(AgentProcess& agent, std::string_view text) {
    return WaitUntil([&] { return agent.process().Err().find(text) != std::string::npos; });
  }

  // Whether the server's ledger comes to this.
  bool Books(int64_t micros) const {
    return WaitUntil(
        [&] { return IntAt(home_.OkJson({"usage"}), "/totals/costMicros") == micros; });
  }
  int64_t Billed() const { return stand_in_.provider.GetBill().Micros(); }

  Arguments Flags() const {
    Arguments flags = server_.JoinFlags();
    flags.insert(flags.end(),
                 {"--config", home_.Write("c.yaml", HostFileWith("{remove: [Workflow]}"))});
    return flags;
  }

  Home home_;
  StandIn stand_in_;
  ServerProcess server_{home_};
};

TEST_F(StorageTest, FiguresAndPinsWaitOutAFullDiskAlsoIfItIsFullAtTheStart) {
  const SmallDisk disk(home_.Path("agent"));
  if (!disk.mounted()) GTEST_SKIP() << "mounting a small disk takes root";
  AgentProcess agent(home_, stand_in_, Flags());
  Conversation early = Open("Early.");
  ExpectPruned(early, agent);
  ASSERT_TRUE(Books(Billed()));

  disk.Fill();
  ExpectPruned(early, agent);
  ASSERT_TRUE(Logs(agent, "held in memory"));
  disk.MakeRoom();
  EXPECT_TRUE(Books(Billed()));

  EXPECT_EQ(agent.Stop(), 0);
  disk.Fill();
  agent.Start();
  Conversation late = Open("Late.");
  ExpectPruned(late, agent);
  ASSERT_TRUE(Logs(agent, "cannot store which lists"));
  disk.MakeRoom();
  EXPECT_TRUE(Books(Billed()));

  // With no list, only its pin can keep each conversation pruned.
  EXPECT_EQ(agent.Stop(), 0);
  home_.Write("c.yaml", "");
  agent.Start();
  ExpectPruned(early, agent);
  ExpectPruned(late, agent);
  EXPECT_EQ(stand_in_.provider.GetBill().refused_requests, 0);
}

TEST_F(StorageTest, DatabasesThatAreDamagedAnywhereAreSetAside) {
  AgentProcess agent(home_, stand_in_, Flags());
  Conversation talk = Open("Begin.");
  for (const bool in_header : {true, false}) {
    ExpectPruned(talk, agent);
    EXPECT_EQ(agent.Stop(), 0);
    for (const std::string name : {"agent/agent.db", "agent/pins.db"}) {
      std::filesystem::remove(home_.Path(name + ".corrupt"));
      std::string bytes = Contents(home_.Path(name));
      home_.Write(name, bytes.replace(in_header ? 0 : bytes.size() - 4096, 100, 100, '\xff'));
    }
    agent.Start();
    EXPECT_THAT(agent.process().Err(), HasSubstr("starting a new one"));
    EXPECT_TRUE(std::filesystem::exists(home_.Path("agent/agent.db.corrupt")));
    EXPECT_TRUE(std::filesystem::exists(home_.Path("agent/pins.db.corrupt")));
  }
  ExpectPruned(talk, agent);
  EXPECT_TRUE(Books(Billed()));
}

}  // namespace
}  // namespace secateur::testing
