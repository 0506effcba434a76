#include "tests/bench/proxy/apis.h"

#include <vector>

namespace secateur::bench {
namespace {

constexpr Api kApis[] = {
    {.name = "messages",
     .small_opening = "claude-code-default/01",
     .large_opening = "claude-code-mcp-nosearch/01",
     .history_key = "messages",
     .turn =
         R"({"role":"assistant","content":[$THOUGHT{"type":"tool_use","id":"toolu_$ID","name":"Read","input":{"file_path":"/src/$ID.cc"}}]},{"role":"user","content":[{"tool_use_id":"toolu_$ID","type":"tool_result","content":$TEXT}]})",
     .thought = R"({"type":"thinking","thinking":"","signature":"$SIGNATURE"},)",
     .load =
         R"({"role":"assistant","content":[{"type":"tool_use","id":"toolu_$ID","name":"mcp__secateur__load_tools","input":{"names":["mcp__github__push_files"]}}]},{"role":"user","content":[{"tool_use_id":"toolu_$ID","type":"tool_result","content":"Loaded."}]})",
     .answer_start = R"(event: message_start
data: {"type":"message_start","message":{"id":"msg_$ID","type":"message","role":"assistant","model":"claude-opus-5","content":[],"stop_reason":null,"usage":{"input_tokens":9,"cache_creation_input_tokens":$WRITTEN,"cache_read_input_tokens":$READ,"output_tokens":1}}}

event: content_block_start
data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}

event: content_block_delta
data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"$SIGNATURE"}}

event: content_block_stop
data: {"type":"content_block_stop","index":0}

event: content_block_start
data: {"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}

)",
     .answer_event = R"(event: content_block_delta
data: {"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Let me read the next file"}}

)",
     .answer_end = R"(event: content_block_stop
data: {"type":"content_block_stop","index":1}

event: content_block_start
data: {"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"toolu_$ID","name":"Read","input":{}}}

event: content_block_stop
data: {"type":"content_block_stop","index":2}

event: message_delta
data: {"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"output_tokens":40}}

event: message_stop
data: {"type":"message_stop"}

)"},
    {.name = "chat",
     .small_opening = "opencode-chat/02",
     .large_opening = "opencode-chat/02",
     .history_key = "messages",
     .turn =
         R"({"role":"assistant","content":"","tool_calls":[{"id":"call_$ID","type":"function","function":{"name":"read","arguments":"{\"filePath\":\"/src/$ID.cc\"}"}}]},{"role":"tool","tool_call_id":"call_$ID","content":$TEXT})",
     .load =
         R"({"role":"assistant","content":"","tool_calls":[{"id":"call_$ID","type":"function","function":{"name":"secateur_load_tools","arguments":"{\"names\":[\"webfetch\"]}"}}]},{"role":"tool","tool_call_id":"call_$ID","content":"Loaded."})",
     .answer_event =
         R"(data: {"id":"chatcmpl-$ID","object":"chat.completion.chunk","created":1,"model":"gpt-5","choices":[{"index":0,"delta":{"content":"Let me read the next file"},"finish_reason":null}],"usage":null}

)",
     .answer_end =
         R"(data: {"id":"chatcmpl-$ID","object":"chat.completion.chunk","created":1,"model":"gpt-5","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_$ID","type":"function","function":{"name":"read","arguments":"{}"}}]},"finish_reason":"tool_calls"}],"usage":null}

data: {"id":"chatcmpl-$ID","object":"chat.completion.chunk","created":1,"model":"gpt-5","choices":[],"usage":{"prompt_tokens":$TOKENS,"completion_tokens":40,"prompt_tokens_details":{"cached_tokens":8192}}}

data: [DONE]

)"},
    {.name = "responses",
     .small_opening = "codex-default/01",
     .large_opening = "codex-tools-mcp/01",
     .history_key = "input",
     .turn =
         R"({"type":"function_call","name":"exec_command","arguments":"{\"cmd\":\"cat /src/$ID.cc\"}","call_id":"call_$ID"},{"type":"function_call_output","call_id":"call_$ID","output":$TEXT})",
     .load =
         R"({"type":"function_call","namespace":"mcp__secateur","name":"load_tools","arguments":"{\"names\":[\"mcp__github__push_files\"]}","call_id":"call_$ID"},{"type":"function_call_output","call_id":"call_$ID","output":"Loaded."})",
     .answer_start = R"(event: response.created
data: {"type":"response.created","response":{"id":"resp_$ID","object":"response","status":"in_progress","model":"gpt-5","output":[],"usage":null}}

)",
     .answer_event = R"(event: response.output_text.delta
data: {"type":"response.output_text.delta","item_id":"msg_$ID","output_index":0,"content_index":0,"delta":"Let me read the next file"}

)",
     .answer_end = R"(event: response.output_item.done
data: {"type":"response.output_item.done","output_index":1,"item":{"type":"function_call","name":"exec_command","arguments":"{}","call_id":"call_$ID"}}

event: response.completed
data: {"type":"response.completed","response":{"id":"resp_$ID","object":"response","status":"completed","model":"gpt-5","output":[{"type":"function_call","name":"exec_command","arguments":"{}","call_id":"call_$ID"}],"usage":{"input_tokens":$TOKENS,"input_tokens_details":{"cached_tokens":8192},"output_tokens":40}}}

)"},
    {.name = "gemini",
     .small_opening = "gemini-cli-resumed/01",
     .large_opening = "gemini-cli-mcp/01",
     .history_key = "contents",
     .turn =
         R"({"role":"model","parts":[{"functionCall":{"id":"$ID","name":"read_file","args":{"file_path":"/src/$ID.cc"}}$THOUGHT}]},{"role":"user","parts":[{"functionResponse":{"id":"$ID","name":"read_file","response":{"output":$TEXT}}}]})",
     .thought = R"(,"thoughtSignature":"$SIGNATURE")",
     .load =
         R"({"role":"model","parts":[{"functionCall":{"id":"$ID","name":"mcp_secateur_load_tools","args":{"names":["mcp_filesystem_directory_tree"]}}}]},{"role":"user","parts":[{"functionResponse":{"id":"$ID","name":"mcp_secateur_load_tools","response":{"output":"Loaded."}}}]})",
     .answer_event =
         R"(data: {"candidates":[{"content":{"role":"model","parts":[{"text":"Let me read the next file"}]},"index":0}],"usageMetadata":{"promptTokenCount":$TOKENS,"candidatesTokenCount":6},"modelVersion":"gemini-2.5-pro","responseId":"$ID"}

)",
     .answer_end =
         R"(data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"id":"$ID","name":"read_file","args":{}},"thoughtSignature":"$SIGNATURE"}]},"finishReason":"STOP","index":0}],"usageMetadata":{"promptTokenCount":$TOKENS,"cachedContentTokenCount":8192,"candidatesTokenCount":40},"modelVersion":"gemini-2.5-pro","responseId":"$ID"}

)"},
    // No Converse client was recorded, so its openings are Claude Code's, respelled.
    {.name = "converse",
     .small_opening = "claude-code-default/01",
     .large_opening = "claude-code-mcp-nosearch/01",
     .path = "/model/anthropic.claude-opus-5/converse",
     .history_key = "messages",
     .turn =
         R"({"role":"assistant","content":[{"toolUse":{"toolUseId":"tooluse_$ID","name":"Read","input":{"file_path":"/src/$ID.cc"}}}]},{"role":"user","content":[{"toolResult":{"toolUseId":"tooluse_$ID","content":[{"text":$TEXT}]}}]})",
     .answer_end =
         R"({"output":{"message":{"role":"assistant","content":[{"toolUse":{"toolUseId":"tooluse_$ID","name":"Read","input":{}}}]}},"stopReason":"tool_use","usage":{"inputTokens":9,"cacheReadInputTokens":$TOKENS,"outputTokens":40}})"},
};

}  // namespace

std::span<const Api> Apis() {
  static const std::vector<Api> apis = [] {
    std::vector<Api> all(std::begin(kApis), std::end(kApis));
    Api unmarked = all.front();
    unmarked.name = "unmarked";
    unmarked.unmarked = true;
    all.insert(all.begin() + 1, unmarked);
    return all;
  }();
  return apis;
}

Api UnstreamedMessages() {
  Api api = kApis[0];
  api.answer_start = api.answer_event = {};
  api.answer_end =
      R"({"id":"msg_$ID","type":"message","role":"assistant","model":"claude-opus-5","content":[{"type":"thinking","thinking":"","signature":"$SIGNATURE"},{"type":"tool_use","id":"toolu_$ID","name":"Read","input":{}}],"stop_reason":"tool_use","usage":{"input_tokens":9,"cache_read_input_tokens":$TOKENS,"output_tokens":40}})";
  return api;
}

}  // namespace secateur::bench
