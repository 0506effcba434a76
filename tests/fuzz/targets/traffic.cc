// What clients and providers send.
#include <boost/json/parse.hpp>

#include "agent/dialect/prompt.h"
#include "agent/edit/edit.h"
#include "agent/edit/prune.h"
#include "agent/meter/meter.h"
#include "common/schema/compact.h"
#include "common/schema/references.h"
#include "tests/fuzz/targets/targets.h"

namespace secateur::fuzz {
namespace {

namespace other = boost::json;

const agent::Dialect* const kDialects[] = {&agent::kAnthropic, &agent::kChat, &agent::kResponses,
                                           &agent::kGemini, &agent::kConverse};

struct Opinion {
  other::value value;
  bool valid = false;
  // The other library refuses some valid texts.
  bool abstains = false;
};

Opinion SecondOpinion(std::string_view text) {
  boost::system::error_code error;
  other::parse_options options;
  options.max_depth = 200;
  other::value value = other::parse(text, error, {}, options);
  return {std::move(value), !error,
          error == other::error::illegal_leading_surrogate ||
              error == other::error::illegal_trailing_surrogate ||
              error == other::error::exponent_overflow || error == other::error::too_deep ||
              (error && (text.find("\\ud") != text.npos || text.find("\\uD") != text.npos))};
}

other::object WithoutToolKeys(other::object body) {
  for (const char* key : {"tools", "tool_choice", "parallel_tool_calls", "functions",
                          "function_call", "toolConfig", "tool_config"}) {
    body.erase(key);
  }
  if (other::value* input = body.if_contains("input"); input != nullptr && input->is_array()) {
    other::array& items = input->get_array();
    items.erase(std::remove_if(items.begin(), items.end(),
                               [](const other::value& item) {
                                 return item.is_object() && item.get_object().contains("tools");
                               }),
                items.end());
  }
  return body;
}

v1::ListSet Lists() {
  v1::ListSet lists;
  v1::ToolList& list = *lists.add_lists();
  list.add_remove("*a*");
  list.mutable_compact()->add_enums("*");
  list.mutable_compact()->add_patterns("*");
  return lists;
}

// However a response is cut, the meter must find the same.
void MeterInPieces(const agent::Dialect& dialect, std::string_view response) {
  const auto read = [&](size_t step) {
    agent::Meter meter(dialect);
    for (size_t at = 0; at < response.size(); at += step) {
      meter.Feed(std::string(response.substr(at, step)));
    }
    meter.Finish();
    return meter.answer();
  };
  const agent::Answer whole = read(response.size());
  const agent::Answer cut = read(1 + response.size() % 23);
  Require(whole.usage == cut.usage && whole.calls == cut.calls && whole.failed == cut.failed,
          "cutting a response changes nothing");
  for (const pricing::Pass& pass : whole.usage.value_or(pricing::Usage()).passes) {
    const pricing::Tokens& t = pass.tokens;
    Require(std::min({t.input, t.cache_read, t.short_write, t.long_write, t.output}) >= 0,
            "no count is negative");
  }
}

// Each of these models loads tools in another way.
void DeferEverything(std::string_view input, const agent::Dialect& dialect, bool is_valid) {
  v1::ListSet lists = Lists();
  lists.mutable_lists(0)->add_defer("*");
  for (const char* model : {"claude-opus-5-6", "gpt-6", "gpt-5"}) {
    const agent::Pruned pruned = agent::Prune(input, &dialect, lists, model);
    Require(pruned.fail_open != agent::FailOpen::kDidNotVerify, "a deferring edit verifies");
    Require(!is_valid || SecondOpinion(pruned.body).valid, "its result is JSON");
  }
}

}  // namespace

void Edit(std::string_view input) {
  static const v1::ListSet lists = Lists();
  const Opinion before = SecondOpinion(input);
  Require(before.abstains || before.valid == static_cast<bool>(json::Scratch()->Parse(input)),
          "both libraries agree on what is JSON");
  for (const agent::Dialect* dialect : kDialects) {
    PromptText(agent::ParsedBody(input, dialect).request());
    DeferEverything(input, *dialect, before.valid);
    agent::Pruned pruned = agent::Prune(input, dialect, lists);
    Require(pruned.fail_open == agent::FailOpen::kNone || pruned.body == input,
            "failing open changes nothing");
    Require(!NameOf(pruned.fail_open).starts_with("did_not"), "an edit shrinks and verifies");
    if (pruned.body == input || !before.valid) continue;
    const Opinion after = SecondOpinion(pruned.body);
    Require(after.valid, "the result is JSON");
    Require(WithoutToolKeys(after.value.as_object()) == WithoutToolKeys(before.value.as_object()),
            "all but the tools is unchanged");
    Require(agent::Prune(pruned.body, dialect, lists).removed.empty(), "nothing is left to remove");
  }
}

void Compaction(std::string_view input) {
  const std::optional<std::string> compacted =
      schema::Compact(input, {.enums = true, .patterns = true, .schemas = true});
  if (!compacted) return;
  if (const auto lean = schema::Compact(input, {.schemas = true})) {
    json::Document document;
    Require(schema::References(schema::Definition(document.Parse(*lean))).resolved(),
            "every reference still resolves");
  }
  Require(compacted->size() < input.size(), "the result is shorter");
  Require(!SecondOpinion(input).valid || SecondOpinion(*compacted).valid, "the result is JSON");
}

void Sse(std::string_view input) {
  for (const agent::Dialect* dialect : kDialects) MeterInPieces(*dialect, input);
}

void EventStream(std::string_view input) {
  const std::string frames = '\0' + std::string(input.substr(input.empty() ? 0 : 1));
  MeterInPieces(agent::kConverse, frames);
  MeterInPieces(agent::kBedrockAnthropic, frames);
}

}  // namespace secateur::fuzz
