#include "agent/conversation/clues.h"

#include "agent/dialect/loader.h"
#include "agent/dialect/prompt.h"
#include "common/base/hash.h"

namespace secateur::agent {

Clues::Clues(const Request& request, uint64_t session, uint64_t tool_names)
    : request_(request),
      session_(session == 0 && request.session.IsString() ? Hash(request.session.Raw()) : session),
      tool_names_(tool_names) {}

uint64_t Clues::SessionAndTools() const { return session_ == 0 ? 0 : Mix(session_, tool_names_); }

uint64_t Clues::Opening() const { return WordsUpTo(0); }

uint64_t Clues::Examples() const { return WordsUpTo(history().answers - 1); }

Clues::Names Clues::Sought() const {
  const uint64_t opening = Opening();
  const int answers = history().answers;
  Names sought;
  if (session_ != 0) sought = {{Mix(session_, opening), SessionAndTools()}, 2};
  // A token count may be for the turn that was sent last, as well as for the next.
  for (const int earlier : {answers - 1, answers, 0}) {
    if (earlier >= 0) sought.names.push_back(Trail(earlier));
  }
  return sought;
}

std::vector<uint64_t> Clues::Left() const {
  const uint64_t opening = Opening();
  std::vector<uint64_t> names = {Trail(history().answers)};
  if (session_ != 0) names.insert(names.end(), {Mix(session_, opening), SessionAndTools()});
  return names;
}

uint64_t Clues::WordsUpTo(int answers) const {
  uint64_t hash = 0;
  for (const Said& said : history().said) {
    if (said.answers > answers) break;
    hash = Mix(hash, HashContent(said.content));
  }
  return hash;
}

uint64_t Clues::Trail(int answers) const { return Mix(WordsUpTo(answers), tool_names_); }

uint64_t HashToolNames(const Request& request) {
  uint64_t sum = 0;
  for (const Tool& tool : request.tools) {
    const rules::ToolId id = tool.name.Id();
    if (!tool.deferred && !IsLoadTools(tool, id)) sum += Hash(id.full());
  }
  return sum;
}

}  // namespace secateur::agent
