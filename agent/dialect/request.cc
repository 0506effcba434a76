#include "agent/dialect/request.h"

namespace secateur::agent {

void History::AddUser(json::Value content) {
  in_answer = false;
  said.push_back({content, answers});
}

void History::AddAnswer(json::Value content) {
  if (!in_answer) ++answers;
  in_answer = true;
  said.push_back({content, answers});
}

void History::AddMark(json::Value id) {
  if (id.IsString()) marks.push_back({id});
}

void History::AddSignature(json::Value signature) {
  if (!signature.IsString() || signature.Is("")) return;
  signed_thinking = true;
  marks.push_back({signature, true});
}

void Request::Reset(json::Value root) {
  Request fresh;
  const auto reuse = [](auto& from, auto& to) {
    from.clear();
    to.swap(from);
  };
  reuse(containers, fresh.containers);
  reuse(tools, fresh.tools);
  reuse(tool_arrays, fresh.tool_arrays);
  reuse(dependents, fresh.dependents);
  reuse(prompt, fresh.prompt);
  reuse(history.said, fresh.history.said);
  reuse(history.marks, fresh.history.marks);
  reuse(history.calls, fresh.history.calls);
  reuse(history.results, fresh.history.results);
  *this = std::move(fresh);
  containers.push_back({.value = root});
}

json::Value Request::Field(json::Value object, std::string_view key) {
  const json::Value first = object[key];
  duplicate_keys |= first && !object.Only(key);
  return first;
}

size_t Request::AddContainer(json::Value value, json::Value holder, size_t parent) {
  containers.push_back({value, holder, parent});
  return containers.size() - 1;
}

size_t Request::AddToolArray(json::Value object, std::string_view key, size_t parent,
                             json::Value holder) {
  const json::Value array = Field(object, key);
  unreadable_tools |= array.IsSet() && !array.IsArray();
  return AddContainer(array.IsArray() ? array : json::Value(), holder ? holder : array, parent);
}

json::Value::Range Request::ToolsIn(size_t container) {
  const json::Value array = containers[container].value;
  if (array) tool_arrays.push_back(array);
  if (front == kRoot && !array.Elements().empty()) front = container;
  return array.Elements();
}

void Request::AddDependent(json::Value item, size_t container, Family family) {
  if (item) dependents.push_back({item, container, family});
}

void Request::NoteBreakpoint(json::Value marker) {
  if (!breakpoint && marker.IsObject()) breakpoint = marker;
}

}  // namespace secateur::agent
