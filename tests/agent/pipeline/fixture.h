#pragma once

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>

#include "demo/standin/client.h"
#include "tests/support/proto.h"
#include "tests/support/rig/rig.h"
#include "tests/support/traffic/traffic.h"

namespace secateur::agent {

using standin::Conversation;
using Names = std::vector<std::string>;

inline const standin::Answer kPlain = {.think = false};
inline const standin::Answer kThinks = {.calls = {{"A"}}, .think = true};
inline const standin::Answer kCallsB = {.calls = {{"B"}}, .think = false};

inline std::string Removing(const std::string& names) {
  return "{ lists { name: 'l' remove: [" + names + "] } }";
}

class PipelineTest : public ::testing::Test {
 protected:
  explicit PipelineTest(standin::Options options = {}) : provider_(std::move(options)) {
    ForgetPins();
  }

  void ForgetPins() {
    pins_ = std::make_unique<PinBook>();
    pipeline_ = std::make_unique<Pipeline>(*pins_, sink_, [this] { return now_; });
    pipeline_->Configure(settings_);
  }
  void Policy(const std::string& text, bool pool = false) {
    settings_ = {testing::FromText<v1::Policy>(text), pool};
    pipeline_->Configure(settings_);
  }
  void Remove(const std::string& names, const std::string& rest = "") {
    Policy("current " + Removing(names) + rest);
  }

  static Conversation Open(standin::Api api = standin::Api::kMessages, const char* model = "") {
    return Conversation({.api = api,
                         .tools = standin::SampleTools({"A", "B", "C", "D", "E", "F"}, 50),
                         .model = model});
  }
  int Send(const standin::Request& request) {
    return testing::Relay(*pipeline_, provider_, request, &receipt_).status;
  }
  // The tools that the provider was offered, or the status that the client got.
  std::string Turn(Conversation& conversation, const standin::Answer& answer) {
    const int status = conversation
                           .Turn(
                               [&](const auto& request) {
                                 return testing::Relay(*pipeline_, provider_, request, &receipt_);
                               },
                               answer)
                           .status;
    std::string tools;
    for (const std::string& tool : receipt_.question.tools) tools += tool;
    return status == 200 ? tools : std::to_string(status);
  }
  const RequestRecord& record() const { return sink_.record; }

  absl::Time now_ = absl::FromUnixSeconds(1'800'000'000);
  standin::Provider provider_;
  standin::Receipt receipt_;
  testing::LastRecord sink_;
  Settings settings_;
  std::unique_ptr<PinBook> pins_;
  std::unique_ptr<Pipeline> pipeline_;
};

}  // namespace secateur::agent
