#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "common/json/document.h"
#include "common/rules/tool_id.h"

// A request in terms that every dialect shares. It points into the parsed body.
namespace secateur::agent {

// A tool's name as a request spells it.
struct Name {
  json::Value own;
  // Missing for a tool in no namespace.
  json::Value space;

  rules::ToolId Id() const { return {space.String(), own.String()}; }
  // `namespace__name`, or the name alone.
  std::string Full() const { return Id().full(); }
};

// An array or object that holds tools or other containers.
struct ToolContainer {
  json::Value value;
  // The item of the container `parent` that goes once this one is empty. Missing if none does.
  json::Value holder;
  size_t parent = 0;
};

// Tools that some keys of a request cannot stand without.
enum class Family : uint8_t { kMain, kOther };

struct Tool {
  // The item that goes if the tool does.
  json::Value entry;
  // The object that holds its description.
  json::Value declaration;
  size_t container = 0;
  Name name;
  Family family = Family::kMain;
  // Run or defined by the provider, so its size in the prompt is not that of its entry.
  bool built_in = false;
  bool deferred = false;
  // Never removed: it has no name, or other parts of the request lean on it.
  bool fixed = false;
  // Code that the model writes may call it, and code cannot load a tool.
  bool called_from_code = false;
  // The provider does or might hold the model's output to its schema.
  bool constrained = false;
};

// A key that the provider rejects once no tool of the family is left.
struct Dependent {
  json::Value item;
  size_t container = 0;
  Family family = Family::kMain;
};

// A cache breakpoint that is an element of the tool array.
struct CachePoint {
  json::Value entry;
  size_t container = 0;
  size_t tools_before = 0;
};

// Something that an answer left in the history and that no other conversation has.
struct Mark {
  json::Value id;
  bool is_signature = false;
};

// A message of the user's or of the model's.
struct Said {
  json::Value content;
  // How many answers had begun by then, so 0 for the opening.
  int answers = 0;
};

struct ToolCall {
  Name name;
  // The object that holds its arguments and id; see CallKeys.
  json::Value item;
  // Which answer made it, counting from 1.
  int answers = 0;
};

struct ToolResult {
  json::Value item;
  // How many answers had begun by then.
  int answers = 0;
};

struct History {
  int answers = 0;
  // Earlier turns are on the provider's side, or this repeats an earlier request.
  bool continues = false;
  // It holds, or may hide, thinking whose signature can cover the tools.
  bool signed_thinking = false;
  std::vector<Said> said;
  // Oldest first.
  std::vector<Mark> marks;
  std::vector<ToolCall> calls;
  // Only in the APIs whose loads leave the tool array alone.
  std::vector<ToolResult> results;
  bool in_answer = false;

  void AddUser(json::Value content);
  // Consecutive items of the model's count as one answer.
  void AddAnswer(json::Value content);
  void AddCall(Name name, json::Value item) { calls.push_back({name, item, answers}); }
  void AddResult(json::Value item) { results.push_back({item, answers}); }
  void AddMark(json::Value id);
  void AddSignature(json::Value signature);
};

struct Request {
  // The container that is the body itself.
  static constexpr size_t kRoot = 0;

  json::Value model;
  // The client's own name for the conversation, where the body has one.
  json::Value session;
  // A later request may name this one's answer in place of repeating the history.
  bool may_be_continued = false;

  std::vector<ToolContainer> containers;
  std::vector<Tool> tools;
  // The arrays that hold all of the tools.
  std::vector<json::Value> tool_arrays;
  // The container at whose front a tool of ours would go; kRoot if there is none.
  size_t front = kRoot;
  std::vector<Dependent> dependents;
  std::vector<CachePoint> cache_points;

  // Tools that `tool_choice` forces or allows.
  std::vector<Name> chosen;
  // Tools that other parts of the request name, and that must stay as they are declared.
  std::vector<Name> required;
  // Tools that a later turn may require, and that could not be brought back by then.
  std::vector<Name> required_later;
  // Tools that must be declared, but may be deferred.
  std::vector<Name> referenced;
  // At least one tool that is not deferred must stay.
  bool needs_a_tool = false;

  // It bears a mark by which the vendor may tell that its own client wrote these very bytes.
  bool attested = false;

  // Each forbids an edit.
  bool duplicate_keys = false;
  bool unreadable_tools = false;
  bool unknown_choice = false;

  History history;
  // All that the prompt is made of, but for the tools.
  std::vector<json::Value> prompt;
  // The first cache breakpoint in the order of the prompt.
  json::Value breakpoint;

  // Empties it for the body `root`, keeping its buffers.
  void Reset(json::Value root);

  // A member that matters to the edit; notes if it stands twice.
  json::Value Field(json::Value object, std::string_view key);
  size_t AddContainer(json::Value value, json::Value holder, size_t parent);
  // The container for the array `object[key]`, whose `holder` goes when it is empty (by default,
  // the member itself). Its container is missing if there is no such array.
  size_t AddToolArray(json::Value object, std::string_view key, size_t parent,
                      json::Value holder = {});
  // The elements of a container that AddToolArray made, which is noted among `tool_arrays`.
  json::Value::Range ToolsIn(size_t container);
  void AddDependent(json::Value item, size_t container = kRoot, Family family = Family::kMain);
  void NoteBreakpoint(json::Value marker);
};

}  // namespace secateur::agent
