#include "demo/fleet/live_hosts.h"

#include "common/base/status.h"

namespace secateur::demo {
namespace {

constexpr int kConversations = 6;
constexpr size_t kTurns = 8;
constexpr size_t kCalledToolBytes = 2500;
constexpr size_t kCarriedToolBytes = 3500;
constexpr size_t kSystemBytes = 12'000;
constexpr size_t kResultBytes = 1200;

std::vector<std::string> WithNotion(std::vector<std::string> tools) {
  for (const char* name : {"search", "get_page", "create_page", "update_page", "query_database",
                           "create_comment", "list_users", "append_blocks"}) {
    tools.push_back(fmt::format("mcp__notion__{}", name));
  }
  return tools;
}

std::string Prose(const std::string& topic, size_t bytes) {
  return standin::SampleTools({topic}, bytes).front().description;
}

v1::ListPatch List(const char* name, const char* hosts, v1::Mode mode,
                   std::initializer_list<const char*> remove) {
  v1::ListPatch list;
  list.set_name(name);
  list.set_hosts(hosts);
  list.set_mode(mode);
  for (const char* tool : remove) list.add_also_remove(tool);
  return list;
}

}  // namespace

std::span<const SampleHost> SampleHosts() {
  static const SampleHost kHosts[] = {
      {"sample-laptop",
       "product",
       "claude-cli/2.1.358",
       standin::Api::kMessages,
       {"Read", "Edit", "Bash", "Write"},
       WithNotion({"Workflow", "ScheduleWakeup", "ReportFindings"})},
      {"sample-runner",
       "ci",
       "codex_exec/0.177.4",
       standin::Api::kResponses,
       {"exec_command", "write_stdin"},
       WithNotion({"view_image"})},
      {"sample-workstation",
       "research",
       "GeminiCLI/0.72.0",
       standin::Api::kGemini,
       {"read_file", "grep_search", "glob"},
       {"enter_plan_mode", "invoke_agent", "update_topic"}},
  };
  return kHosts;
}

std::vector<v1::ListPatch> SampleLists() {
  return {List("demo-product", "env=demo,team=product", v1::MODE_ENFORCE,
               {"Workflow", "ScheduleWakeup", "ReportFindings", "mcp__notion__*"}),
          List("demo-ci", "env=demo,team=ci", v1::MODE_ENFORCE, {"mcp__notion__*"}),
          List("demo-research", "env=demo,team=research", v1::MODE_OBSERVE,
               {"enter_plan_mode", "invoke_agent"})};
}

absl::Status PlayConversations(const SampleHost& host, const standin::Transport& transport) {
  standin::Opening opening{.api = host.api,
                           .tools = standin::SampleTools(host.called, kCalledToolBytes),
                           .stream = true,
                           .system = Prose(host.name, kSystemBytes),
                           .headers = {{"User-Agent", host.user_agent}}};
  for (standin::Tool& tool : standin::SampleTools(host.carried, kCarriedToolBytes)) {
    opening.tools.push_back(std::move(tool));
  }
  for (int task = 0; task < kConversations; ++task) {
    opening.prompt = fmt::format("Fix ticket {}.", task);
    standin::Conversation talk(opening);
    for (size_t turn = 0; turn < kTurns; ++turn) {
      talk.SetToolResult(Prose(fmt::format("{} {}", opening.prompt, turn), kResultBytes));
      const standin::Response response =
          transport(talk.Next({.calls = {{host.called[turn % host.called.size()]}}}));
      if (response.status != 200) {
        return absl::InternalError(fmt::format("a sample request failed: {}", response.Body()));
      }
      RETURN_IF_ERROR(talk.Hear(response));
    }
  }
  return absl::OkStatus();
}

}  // namespace secateur::demo
