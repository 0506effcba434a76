#include "cli/tools/rows.h"

#include <algorithm>
#include <cstring>

#include <absl/strings/ascii.h>

namespace secateur::scan {
namespace {

bool InWindow(json::Value row, const Tally& tally) {
  std::string scratch;
  return tally.InWindow(row["timestamp"].String(scratch));
}

bool Holds(std::string_view line, std::string_view text) {
  return memmem(line.data(), line.size(), text.data(), text.size()) != nullptr;
}

bool MayMatterInClaudeCode(std::string_view line) {
  // Most bytes are in tools' results. Those rows are the user's, and say so near their start.
  const size_t inner = line.find('{', 1);
  if (inner != std::string_view::npos && line.substr(0, inner).ends_with(R"("message":)")) {
    return !line.substr(inner).starts_with(R"({"role":"user")");
  }
  return Holds(line, R"("tool_use")") || Holds(line, R"("tools")") ||
         Holds(line, R"("deferred_tools_delta")");
}

void ReadClaudeCode(json::Value row, Tally& tally) {
  if (!InWindow(row, tally)) return;
  for (const json::Value block : row["message"]["content"].Elements()) {
    if (block["type"].Is("tool_use")) tally.AddCall(block["id"].String(), block["name"].String());
  }
  for (const json::Value tool : row["shape"]["tools"].Elements()) {
    tally.AddOffer(tool["name"].String(), tool["defer_loading"].IsTrue() ? "" : tool.Raw());
  }
  if (const json::Value attachment = row["attachment"];
      attachment["type"].Is("deferred_tools_delta")) {
    for (const json::Value name : attachment["addedNames"].Elements()) {
      tally.AddOffer(name.String(), "");
    }
  }
}

std::string CodexName(json::Value space, json::Value name) {
  return space.IsString() ? space.String() + "__" + name.String() : name.String();
}

// Codex's `exec` runs a script, which calls the real tools as `tools.NAME(...)`.
void ReadScript(const std::string& id, std::string_view script, Tally& tally) {
  constexpr std::string_view kPrefix = "tools.";
  for (size_t at = 0; (at = script.find(kPrefix, at)) != std::string_view::npos;) {
    at += kPrefix.size();
    const std::string_view rest = script.substr(at);
    const auto end =
        std::ranges::find_if(rest, [](char c) { return !absl::ascii_isalnum(c) && c != '_'; });
    if (end != rest.end() && *end == '(') {
      tally.AddCall(id + ":" + std::to_string(at), std::string(rest.begin(), end));
    }
  }
}

bool MayMatterInCodex(std::string_view line) {
  return Holds(line, R"(function_call")") || Holds(line, R"(custom_tool_call")") ||
         Holds(line, R"(additional_tools")");
}

void ReadCodex(json::Value row, Tally& tally) {
  if (!row["type"].Is("response_item") || !InWindow(row, tally)) return;
  const json::Value item = row["payload"];
  if (item["type"].Is("function_call") || item["type"].Is("custom_tool_call")) {
    const std::string id = item["call_id"].String();
    tally.AddCall(id, CodexName(item["namespace"], item["name"]));
    if (item["name"].Is("exec")) ReadScript(id, item["input"].String(), tally);
  }
  if (!item["type"].Is("additional_tools")) return;
  for (const json::Value tool : item["tools"].Elements()) {
    if (!tool["tools"]) tally.AddOffer(tool["name"].String(), tool.Raw());
    for (const json::Value inner : tool["tools"].Elements()) {
      tally.AddOffer(CodexName(tool["name"], inner["name"]), inner.Raw());
    }
  }
}

bool MayMatterInGeminiCli(std::string_view line) { return Holds(line, R"("toolCalls")"); }

void ReadGeminiCli(json::Value row, Tally& tally) {
  if (!InWindow(row, tally)) return;
  for (const json::Value call : row["toolCalls"].Elements()) {
    tally.AddCall(call["id"].String(), call["name"].String());
  }
}

}  // namespace

const RowFormat kClaudeCodeRows = {MayMatterInClaudeCode, ReadClaudeCode};
const RowFormat kCodexRows = {MayMatterInCodex, ReadCodex};
const RowFormat kGeminiCliRows = {MayMatterInGeminiCli, ReadGeminiCli};

}  // namespace secateur::scan
