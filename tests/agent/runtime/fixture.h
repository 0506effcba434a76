#pragma once

#include <string>

#include "tests/harness/harness.h"
#include "tests/support/status.h"

namespace secateur::testing {

// The real program, with a file or a list that removes Workflow.
class AgentTest : public ::testing::Test {
 protected:
  standin::Conversation Open() {
    return standin::Conversation({.tools = standin::SampleTools({"Read", "Workflow"}),
                                  .prompt = "Task " + std::to_string(++tasks_)});
  }

  // Of a new conversation.
  bool Prunes(const ProxyService& agent) {
    EXPECT_EQ(Open().Turn(agent.To("anthropic"), {}).status, 200);
    return !stand_in_.provider.Last().receipt.question.Offers("Workflow");
  }

  Arguments FileFlags() const {
    return {"--config", home_.Write("c.yaml", HostFileWith("{remove: [Workflow]}"))};
  }

  Home home_;
  StandIn stand_in_;
  int tasks_ = 0;
};

class JoinedAgentTest : public AgentTest {
 protected:
  JoinedAgentTest() { home_.Ok({"lists", "set", "all", "--remove", "Workflow"}); }

  // Whether the server's ledger comes to the provider's bill.
  bool BooksAll() const {
    return WaitUntil([&] {
      return IntAt(home_.OkJson({"usage"}), "/totals/costMicros") ==
             stand_in_.provider.GetBill().Micros();
    });
  }
  int64_t GapHosts() const { return IntAt(home_.OkJson({"usage"}), "/gapHosts"); }

  ServerProcess server_{home_};
};

}  // namespace secateur::testing
