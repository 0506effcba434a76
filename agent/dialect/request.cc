#include "agent/dialect/request.h"

namespace secateur::agent {

std::string Name::Full() const {
  return space.IsString() ? space.String() + "__" + own.String() : own.String();
}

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
  reuse(shelves, fresh.shelves);
  reuse(tools, fresh.tools);
  reuse(tool_arrays, fresh.tool_arrays);
  reuse(dependents, fresh.dependents);
  reuse(prompt, fresh.prompt);
  reuse(history.said, fresh.history.said);
  reuse(history.marks, fresh.history.marks);
  reuse(history.calls, fresh.history.calls);
  *this = std::move(fresh);
  shelves.push_back({.container = root});
}

json::Value Request::Field(json::Value object, std::string_view key) {
  const json::Value first = object[key];
  duplicate_keys |= first && !object.Only(key);
  return first;
}

size_t Request::AddShelf(json::Value container, json::Value holder, size_t parent) {
  shelves.push_back({container, holder, parent});
  return shelves.size() - 1;
}

size_t Request::AddToolArray(json::Value object, std::string_view key, size_t parent,
                             json::Value holder) {
  const json::Value array = Field(object, key);
  unreadable_tools |= array.IsSet() && !array.IsArray();
  return AddShelf(array.IsArray() ? array : json::Value(), holder ? holder : array, parent);
}

void Request::AddDependent(json::Value item, size_t shelf, Family family) {
  if (item) dependents.push_back({item, shelf, family});
}

void Request::NoteBreakpoint(json::Value marker) {
  if (!breakpoint && marker.IsObject()) breakpoint = marker;
}

}  // namespace secateur::agent
