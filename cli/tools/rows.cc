#include "cli/tools/rows.h"

#include <algorithm>
#include <cstring>

#include <absl/strings/ascii.h>

namespace secateur::scan {
namespace {

constexpr int kMaxDepth = 16;

// Counts the calls that an object is, if `in_window`. False if it is something else.
using CallReader = bool (*)(json::Value object, bool in_window, Tally& tally);

// The nearest timestamp above a call dates it. What a call holds is not searched.
void FindCalls(json::Value value, CallReader read, Tally& tally, bool in_window = true,
               int depth = 0) {
  std::string scratch;
  if (const json::Value time = value["timestamp"]) in_window = tally.InWindow(time.String(scratch));
  if (depth == kMaxDepth || (value.IsObject() && read(value, in_window, tally))) return;
  for (const json::Value item : value.Items()) {
    if (item.IsObject() || item.IsArray()) FindCalls(item, read, tally, in_window, depth + 1);
  }
}

bool InWindow(json::Value row, const Tally& tally) {
  std::string scratch;
  return tally.InWindow(row["timestamp"].String(scratch));
}

bool Holds(std::string_view line, std::string_view text) {
  return memmem(line.data(), line.size(), text.data(), text.size()) != nullptr;
}

bool IsClaudeCodes(json::Value row) {
  return row["type"].IsString() && (row["sessionId"] || row["message"] || row["leafUuid"] ||
                                    row["messageId"] || row["agentId"] || row["uuid"]);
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

bool ReadClaudeCodeCall(json::Value block, bool in_window, Tally& tally) {
  if (!block["type"].Is("tool_use")) return false;
  if (in_window) tally.AddCall(block["id"].String(), block["name"].String());
  return true;
}

void ReadClaudeCode(json::Value row, Tally& tally) {
  FindCalls(row, ReadClaudeCodeCall, tally);
  if (!InWindow(row, tally)) return;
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

// Codex's `exec` runs a script, which calls the real tools as `tools.NAME(...)` or in any other way
// that JavaScript allows.
void ReadScript(const std::string& id, std::string_view script, Tally& tally) {
  constexpr std::string_view kPrefix = "tools.";
  tally.AddMentions(script);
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

// The older forms: a first line with the instructions above bare items, and one whole file.
bool IsCodexs(json::Value row) {
  return (row["type"].IsString() && row["payload"]) || (row["id"] && row["instructions"]) ||
         row["record_type"] || (row["session"] && row["items"]);
}

bool MayMatterInCodex(std::string_view line) {
  return Holds(line, R"(_call")") || Holds(line, R"(additional_tools")");
}

// A built-in tool's call has no name, but a type such as `web_search_call`.
bool ReadCodexCall(json::Value item, bool in_window, Tally& tally) {
  constexpr std::string_view kSuffix = "_call";
  const std::string type = item["type"].String();
  if (!type.ends_with(kSuffix)) return false;
  if (!in_window) return true;
  const std::string id = (item["call_id"].IsString() ? item["call_id"] : item["id"]).String();
  tally.AddCall(id, item["name"] ? CodexName(item["namespace"], item["name"])
                                 : type.substr(0, type.size() - kSuffix.size()));
  if (item["name"].Is("exec") || item["name"].Is("js_repl")) {
    ReadScript(id, item["input"].String(), tally);
  }
  return true;
}

void ReadCodex(json::Value row, Tally& tally) {
  FindCalls(row, ReadCodexCall, tally);
  const json::Value item = row["payload"];
  if (!item["type"].Is("additional_tools") || !InWindow(row, tally)) return;
  for (const json::Value tool : item["tools"].Elements()) {
    if (!tool["tools"]) tally.AddOffer(tool["name"].String(), tool.Raw());
    for (const json::Value inner : tool["tools"].Elements()) {
      tally.AddOffer(CodexName(tool["name"], inner["name"]), inner.Raw());
    }
  }
}

bool IsGeminiClis(json::Value row) {
  return (row["sessionId"] && (row["projectHash"] || row["messages"])) ||
         (row["id"] && (row["content"] || row["toolCalls"]));
}

bool MayMatterInGeminiCli(std::string_view line) { return Holds(line, R"("toolCalls")"); }

bool ReadGeminiCliCalls(json::Value message, bool in_window, Tally& tally) {
  for (const json::Value call : message["toolCalls"].Elements()) {
    if (in_window || (call["timestamp"] && InWindow(call, tally))) {
      tally.AddCall(call["id"].String(), call["name"].String());
    }
  }
  return message["toolCalls"].IsArray();
}

void ReadGeminiCli(json::Value row, Tally& tally) { FindCalls(row, ReadGeminiCliCalls, tally); }

bool IsOpencodes(json::Value row) { return row["type"].IsString(); }

bool MayMatterInOpencode(std::string_view text) { return Holds(text, R"("tool")"); }

// Version 1 has `tool` and `callID`, and version 2 `name` and `id`.
bool ReadOpencodeCall(json::Value part, bool /*in_window*/, Tally& tally) {
  if (!part["type"].Is("tool")) return false;
  const std::optional<int64_t> start = part["state"]["time"]["start"].Int();
  if (start && absl::FromUnixMillis(*start) < tally.since()) return true;
  tally.AddCall((part["callID"] ? part["callID"] : part["id"]).String(),
                (part["tool"] ? part["tool"] : part["name"]).String());
  return true;
}

void ReadOpencode(json::Value row, Tally& tally) { FindCalls(row, ReadOpencodeCall, tally); }

}  // namespace

const RowFormat kClaudeCodeRows = {IsClaudeCodes, MayMatterInClaudeCode, ReadClaudeCode,
                                   R"("tool_use")"};
const RowFormat kCodexRows = {IsCodexs, MayMatterInCodex, ReadCodex, R"("function_call")"};
const RowFormat kGeminiCliRows = {IsGeminiClis, MayMatterInGeminiCli, ReadGeminiCli,
                                  R"("toolCalls")"};
const RowFormat kOpencodeRows = {IsOpencodes, MayMatterInOpencode, ReadOpencode, R"("callID")"};

}  // namespace secateur::scan
