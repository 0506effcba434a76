#include "demo/fleet/story.h"

namespace secateur::sample {
namespace {

constexpr OperatorCall kStory[] = {
    {30, "SetPricing", R"({"pricing": {"overrides": {"endpoints": [
      {"hosts": ["llm-gateway.example.com"], "multiplierMillionths": 850000}]}}})"},
    {27, "SetList", R"({"patch": {"name": "laptops", "hosts": "env=dev", "mode": "MODE_OBSERVE",
      "alsoRemove": ["Workflow", "Artifact", "DesignSync", "ScheduleWakeup", "Cron*"]}})"},
    {24, "StartRollout", R"({"patch": {"name": "laptops", "mode": "MODE_ENFORCE"},
      "plan": {"steps": ["25%:24h", "100%"]}})"},
    {19, "SetList", R"({"patch": {"name": "ci", "hosts": "env=ci", "alsoRemove": ["Workflow",
      "Artifact", "DesignSync", "ScheduleWakeup", "Cron*", "PushNotification", "mcp__wiki__*",
      "mcp__browser__*", "mcp__tracker__*", "mcp__warehouse__*"]}})"},
    {16, "StartRollout", R"({"patch": {"name": "laptops", "alsoRemove": ["mcp__wiki__*"]},
      "plan": {"steps": ["observe:24h", "25%:24h", "100%"]}})"},
    // The data team calls this tool, so the gate rolls it back.
    {9, "StartRollout", R"({"patch": {"name": "laptops", "alsoRemove": ["NotebookEdit"]},
      "plan": {"steps": ["observe:24h", "25%:24h", "100%"]}, "force": true})"},
    {3, "StartRollout", R"({"patch": {"name": "laptops", "alsoRemove": ["mcp__browser__*"]},
      "plan": {"steps": ["observe:48h", "25%:72h", "50%:24h", "100%"]}})"},
};

}  // namespace

std::span<const OperatorCall> Story() { return kStory; }

}  // namespace secateur::sample
