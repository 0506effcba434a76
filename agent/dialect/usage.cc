#include "agent/dialect/usage.h"

#include <algorithm>
#include <string>
#include <string_view>
#include <unordered_set>
#include <vector>

namespace secateur::agent {
namespace {

using json::Value;

constexpr size_t kMaxPasses = 1000;
constexpr size_t kMaxQueries = 1000;

// A stream's counts are cumulative, and a later event may leave some out.
void Overwrite(Value usage, pricing::Tokens& tokens) {
  tokens.input = Count(usage["input_tokens"], tokens.input);
  tokens.cache_read = Count(usage["cache_read_input_tokens"], tokens.cache_read);
  tokens.output = Count(usage["output_tokens"], tokens.output);
  const Value split = usage["cache_creation"];
  const int64_t long_write = Count(split["ephemeral_1h_input_tokens"], tokens.long_write);
  const int64_t short_write = Count(split["ephemeral_5m_input_tokens"], tokens.short_write);
  const int64_t written = Count(usage["cache_creation_input_tokens"], short_write + long_write);
  tokens.long_write = std::min(long_write, written);
  tokens.short_write = written - tokens.long_write;
}

// A refusal before any output reports its tokens, and is billed only in these categories.
bool IsBilledRefusal(Value category) {
  return category.Is("bio") || category.Is("frontier_llm") || category.Is("reasoning_extraction");
}

std::vector<pricing::Pass> ReadIterations(Value iterations,
                                          const std::vector<bool>& billed_refusals) {
  std::vector<pricing::Pass> passes;
  size_t refusals = 0;
  for (const Value iteration : iterations.Elements()) {
    if (passes.size() == kMaxPasses) break;
    const Value type = iteration["type"];
    pricing::Pass pass{.carries_tools = type.Is("message") || type.Is("fallback_message")};
    SetLabel(pass.model, iteration["model"]);
    Overwrite(iteration, pass.tokens);
    // Where the model changes, the attempt before had declined.
    const auto before =
        std::find_if(passes.rbegin(), passes.rend(),
                     [](const pricing::Pass& other) { return other.carries_tools; });
    if (pass.carries_tools && before != passes.rend() && before->model != pass.model) {
      const bool billed = refusals < billed_refusals.size() && billed_refusals[refusals];
      ++refusals;
      if (before->tokens.output == 0 && !billed) passes.erase(std::next(before).base());
    }
    passes.push_back(std::move(pass));
  }
  return passes;
}

// OpenAI's count of the prompt includes what was read from the cache and written to it.
pricing::Tokens SplitPrompt(int64_t prompt, int64_t read, int64_t written, int64_t long_write) {
  read = std::min(prompt, read);
  written = std::min(prompt - read, written);
  long_write = std::min(written, long_write);
  return {.input = prompt - read - written,
          .cache_read = read,
          .short_write = written - long_write,
          .long_write = long_write};
}

// The second name of each pair is LiteLLM's, for Claude.
int64_t Written(Value details, int64_t otherwise) {
  return Count(details["cache_write_tokens"], Count(details["cache_creation_tokens"], otherwise));
}

int64_t LongWritten(Value details, int64_t otherwise) {
  return Count(
      details["cache_write_tokens_details"]["ttl_12h_tokens"],
      Count(details["cache_creation_token_details"]["ephemeral_1h_input_tokens"], otherwise));
}

int64_t DistinctQueries(Value candidate) {
  std::unordered_set<std::string_view> queries;
  for (const Value query : candidate["groundingMetadata"]["webSearchQueries"].Elements()) {
    if (query.IsString() && !query.Is("") && queries.size() < kMaxQueries) {
      queries.insert(query.Raw());
    }
  }
  return std::ssize(queries);
}

}  // namespace

void NoteFallback(Value block, Answer& answer) {
  if (answer.billed_refusals.size() == kMaxPasses) return;
  answer.billed_refusals.push_back(IsBilledRefusal(block["trigger"]["category"]));
}

void ReadAnthropicUsage(Value source, Value ending, Answer& answer) {
  if (!source.IsObject()) return;
  pricing::Usage& usage = answer.Usage();
  if (const Value iterations = source["iterations"]; !iterations.Elements().empty()) {
    const int64_t long_write = usage.passes.front().tokens.long_write;
    usage.passes = ReadIterations(iterations, answer.billed_refusals);
    // Only the stream's first event may have said how the first pass's write was split.
    if (pricing::Tokens& first = usage.passes.front().tokens; first.long_write == 0) {
      first.long_write = std::min(long_write, first.short_write);
      first.short_write -= first.long_write;
    }
  } else if (usage.passes.size() == 1) {
    Overwrite(source, usage.passes.front().tokens);
  }
  if (ending["stop_reason"].Is("refusal") && !IsBilledRefusal(ending["stop_details"]["category"]) &&
      usage.passes.back().tokens.output == 0) {
    usage.passes.back().tokens = {};
  }
  SetLabel(usage.service_tier, source["service_tier"]);
  SetLabel(usage.speed, source["speed"]);
  SetLabel(usage.region, source["inference_geo"]);
  usage.web_searches = Count(source["server_tool_use"]["web_search_requests"], usage.web_searches);
}

void ReadChatUsage(Value usage, Answer& answer) {
  const Value details = usage["prompt_tokens_details"];
  int64_t prompt = Count(usage["prompt_tokens"]);
  const int64_t completion = Count(usage["completion_tokens"]);
  const int64_t total = Count(usage["total_tokens"]);
  // Gateways for Claude may add its own two counts. Some leave the cached tokens out of the
  // prompt's count, as it does, and have them only in the total.
  const int64_t read = Count(usage["cache_read_input_tokens"], Count(details["cached_tokens"]));
  int64_t written = Count(usage["cache_creation_input_tokens"]);
  if (usage["cache_read_input_tokens"].IsSet() ||
      answer.model.find("claude") != std::string::npos) {
    const int64_t excess = total - prompt - completion;
    if (excess >= read) written = std::max(written, excess - read);
    if (excess >= read + written || prompt < read + written) prompt += read + written;
  }
  pricing::Tokens& tokens = answer.Usage().passes.front().tokens;
  tokens = SplitPrompt(
      prompt, read, Written(details, written),
      LongWritten(details, Count(usage["cache_creation"]["ephemeral_1h_input_tokens"])));
  // Some servers count reasoning only in the total.
  tokens.output = std::max(completion, total - prompt);
  // These models search once for every request.
  if (answer.model.starts_with("gpt-") && answer.model.find("-search-") != std::string::npos) {
    answer.Usage().web_searches = 1;
  }
}

void ReadResponsesUsage(Value usage, Answer& answer) {
  const Value details = usage["input_tokens_details"];
  const int64_t prompt = Count(usage["input_tokens"]);
  pricing::Tokens& tokens = answer.Usage().passes.front().tokens;
  tokens = SplitPrompt(prompt, Count(details["cached_tokens"]), Written(details, 0),
                       LongWritten(details, 0));
  tokens.output = std::max(Count(usage["output_tokens"]), Count(usage["total_tokens"]) - prompt);
  answer.Usage().web_searches = answer.searches;
}

bool IsBilledSearch(Value item) {
  const Value action = item["action"]["type"];
  return item["type"].Is("web_search_call") && (!action.IsSet() || action.Is("search"));
}

void ReadGeminiUsage(Value chunk, Answer& answer) {
  // From Gemini 3 on each query is billed; before that, each prompt that had any.
  const bool by_prompt =
      answer.model.starts_with("gemini-1") || answer.model.starts_with("gemini-2");
  for (const Value candidate : chunk["candidates"].Elements()) {
    const int64_t queries = DistinctQueries(candidate);
    answer.searches =
        std::max(answer.searches, by_prompt ? std::min<int64_t>(queries, 1) : queries);
  }
  if (const Value usage = chunk["usageMetadata"]; usage["promptTokenCount"].IsSet()) {
    pricing::Tokens& tokens = answer.Usage().passes.front().tokens;
    tokens = SplitPrompt(Count(usage["promptTokenCount"]), Count(usage["cachedContentTokenCount"]),
                         0, 0);
    tokens.input += Count(usage["toolUsePromptTokenCount"]);
    tokens.output = Count(usage["candidatesTokenCount"]) + Count(usage["thoughtsTokenCount"]);
    // The Gemini API has the first of these, and Vertex the second.
    SetLabel(answer.Usage().service_tier, usage["serviceTier"]);
    SetLabel(answer.Usage().service_tier, usage["trafficType"]);
  }
  if (answer.usage) answer.usage->web_searches = answer.searches;
}

}  // namespace secateur::agent
