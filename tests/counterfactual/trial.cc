#include "tests/counterfactual/trial.h"

#include <stdexcept>

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/format.h>

#include "agent/storage/database.h"
#include "tests/support/rig/rig.h"

namespace secateur::counterfactual {
namespace {

std::string Text(const std::string& name) {
  return testing::Contents(testing::SourcePath("tests/data/counterfactual/" + name + ".txt"));
}

// Whole lines, from about `offset`.
std::string Excerpt(const std::string& text, size_t offset, size_t bytes) {
  const size_t start = text.find('\n', offset % (text.size() - bytes)) + 1;
  return text.substr(start, text.rfind('\n', start + bytes) - start);
}

void AddServer(const std::string& server, Toolbox& toolbox) {
  const boost::json::value file =
      boost::json::parse(testing::Contents(*testing::SharedPath("mcp/" + server + ".json")));
  for (const auto& tool : (file.is_array() ? file : file.at("tools")).as_array()) {
    const auto& fields = tool.as_object();
    const char* schema = fields.contains("inputSchema")  ? "inputSchema"
                         : fields.contains("parameters") ? "parameters"
                                                         : "input_schema";
    toolbox.tools.push_back(
        {fmt::format("mcp__{}__{}", server, fields.at("name").as_string().c_str()),
         fields.at("description").as_string().c_str(), boost::json::serialize(fields.at(schema))});
  }
}

Toolbox McpToolbox(const std::string& name, const std::vector<std::string>& kept,
                   const std::string& removed, const std::string& removed_later) {
  Toolbox toolbox{.name = name, .remove = {"mcp__" + removed + "__*"}};
  toolbox.remove_later = {toolbox.remove[0], "mcp__" + removed_later + "__*"};
  for (const std::string& server : kept) AddServer(server, toolbox);
  AddServer(removed, toolbox);
  AddServer(removed_later, toolbox);
  return toolbox;
}

Toolbox OwnToolbox() {
  Toolbox toolbox{.name = "own", .remove = {"*_1"}, .remove_later = {"*_1", "*_2"}};
  const std::string text = Text("protocol");
  for (size_t index = 0; index < 18; ++index) {
    toolbox.tools.push_back(
        {fmt::format("tool{}_{}", index, index % 3), Excerpt(text, 1500 * index, 1500)});
  }
  return toolbox;
}

}  // namespace

std::string SourceText(int index, size_t bytes) {
  static const std::string kCode = Text("code");
  return Excerpt(kCode, 4001 * index, bytes);
}

std::vector<Toolbox> Toolboxes() {
  std::vector<Toolbox> toolboxes = {OwnToolbox()};
  if (testing::SharedPath("mcp")) {
    toolboxes.push_back(McpToolbox("github", {"filesystem"}, "github", "playwright"));
    toolboxes.push_back(McpToolbox("notion", {"playwright"}, "notion", "github"));
    toolboxes.push_back(
        McpToolbox("playwright", {"github", "filesystem"}, "playwright", "sil-openclaw"));
  }
  return toolboxes;
}

Trial::Trial(const Toolbox& toolbox, const tokens::Tokenizer& tokenizer, bool through_agent)
    : toolbox_(toolbox),
      through_agent_(through_agent),
      provider_(
          {.clock = [this] { return Now(); },
           .count_tokens = [&tokenizer](std::string_view text) { return tokenizer.Count(text); },
           .log_limit = 0}) {
  if (!through_agent) return;
  database_ = agent::OpenAgentDatabase(folder_.path()).value();
  // As `verify` finds at the stand-in. Until then, that part of a saving is only projected.
  v1::Verification run;
  v1::Trial& billed = *run.add_trials();
  billed.set_assumption(v1::ASSUMPTION_UNUSED_DEFINITIONS_BILLED);
  billed.set_result(v1::TRIAL_RESULT_HELD);
  settings_.trust["provider"].Add(run);
  Restart(false);
  SetList(toolbox.remove);
}

void Trial::Restart(bool keep_pins) {
  if (!through_agent_) return;
  pipeline_.reset();
  account_.reset();
  if (!keep_pins) pins_ = std::make_unique<agent::PinBook>();
  account_ = agent::Account::Start(*database_, [this] { return Now(); });
  pipeline_ = std::make_unique<agent::Pipeline>(*pins_, *account_, [this] { return Now(); });
  pipeline_->Configure(settings_);
}

void Trial::SetList(const std::vector<std::string>& remove, bool now, v1::Mode mode) {
  if (!through_agent_) return;
  auto& lists = *settings_.policy.mutable_current()->mutable_lists();
  v1::ToolList& list = lists.empty() ? *lists.Add() : lists[0];
  list.set_name("default");
  list.set_revision(list.revision() + 1);
  list.set_mode(mode);
  list.mutable_remove()->Assign(remove.begin(), remove.end());
  settings_.policy.set_move_generation(settings_.policy.move_generation() + now);
  pipeline_->Configure(settings_);
}

standin::Opening Trial::NextOpening(standin::Api api, const std::string& model) {
  ++openings_;
  return {.api = api,
          .tools = toolbox_.tools,
          .stream = openings_ % 2 == 0,
          .model = model,
          .system = Text("prose"),
          .prompt = fmt::format("Task {}: find the fault.\n{}", openings_,
                                SourceText(7 * openings_, 1200))};
}

void Trial::Play(standin::Conversation& conversation, int turns) {
  const auto transport = [this](const standin::Request& request) {
    return through_agent_ ? testing::Relay(*pipeline_, provider_, request)
                          : provider_.Handle(request);
  };
  for (int turn = 0; turn < turns; ++turn) {
    conversation.SetToolResult(SourceText(++turns_, 4000));
    const standin::Response response =
        conversation.Turn(transport, {.calls = {{toolbox_.tools[0].name}}});
    if (response.status != 200) throw std::runtime_error(response.Body());
    Wait(absl::Seconds(20));
  }
}

v1::Counts Trial::Booked() { return account_->ReadUsage({}).value().totals(); }

}  // namespace secateur::counterfactual
