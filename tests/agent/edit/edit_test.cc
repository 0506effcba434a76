#include <algorithm>

#include <gmock/gmock.h>

#include "agent/edit/prune.h"
#include "tests/support/proto.h"

namespace secateur::agent {
namespace {

using ::testing::ElementsAre;

// Bodies here are written with ' for ".
std::string Json(std::string text) {
  std::ranges::replace(text, '\'', '"');
  return text;
}

Pruned PruneBy(const Dialect& dialect, const std::string& list, const std::string& body) {
  return Prune(Json(body), &dialect, testing::FromText<v1::ListSet>("lists {" + list + "}"));
}

struct Case {
  const char* name;
  const Dialect& dialect;
  const char* list;
  const char* before;
  // Null if it stays as it is.
  const char* after;
};

const Case kCases[] = {
    {"globs and keep", kAnthropic, "remove: 'm_*' keep: 'm_b'",
     "{'tools':[{'name':'m_a'},{'name':'m_b'},{'name':'m_c'}]}", "{'tools':[{'name':'m_b'}]}"},
    {"escaped key and name", kAnthropic, "remove: 'A'",
     R"({'t\u006fols':[{'name':'\u0041'},{'name':'B'}]})", R"({'t\u006fols':[{'name':'B'}]})"},
    {"what only looks malformed", kAnthropic, "remove: 'A'",
     R"({'x':['\ud83d',-9223372036854776000,1e400],'tools':[{'name':'A'},{'name':'B'}]})",
     R"({'x':['\ud83d',-9223372036854776000,1e400],'tools':[{'name':'B'}]})"},
    {"forced tool", kAnthropic, "remove: '*'",
     "{'tool_choice':{'type':'tool','name':'B'},'tools':[{'name':'A'},{'name':'B'}]}",
     "{'tool_choice':{'type':'tool','name':'B'},'tools':[{'name':'B'}]}"},
    {"all removed", kAnthropic, "remove: '*'",
     "{'tools':[{'name':'A'}], 'model':'m','tool_choice':{'type':'none'}}", "{'model':'m'}"},
    {"machinery, deferred and nameless tools", kAnthropic, "remove: '*'",
     "{'tools':[{'name':'ToolSearch'},{'type':'tool_search_tool_bm25_1','name':'s'},"
     "{'name':'D','defer_loading':true},{'type':'mcp_toolset','mcp_server_name':'x'},7]}",
     nullptr},
    {"a name that stands twice", kAnthropic, "remove: 'A'",
     "{'tools':[{'name':'A','name':'B'},{'name':'C'}]}", nullptr},
    {"code execution that others lean on", kAnthropic, "remove: 'code_execution'",
     "{'tools':[{'type':'code_execution_1','name':'code_execution'},"
     "{'name':'A','allowed_callers':['code_execution_1']}]}",
     nullptr},
    {"never only deferred tools", kAnthropic, "remove: '*'",
     "{'tools':[{'name':'A'},{'name':'B'},{'name':'D','defer_loading':true}]}",
     "{'tools':[{'name':'A'},{'name':'D','defer_loading':true}]}"},
    {"breakpoint moves past a deferred tool", kAnthropic, "remove: 'C'",
     "{'tools':[{'name':'A' },{'name':'D','defer_loading':true},"
     "{'cache_control': {'ttl':'1h'},'name':'C'}]}",
     "{'tools':[{'name':'A','cache_control': {'ttl':'1h'} },{'name':'D','defer_loading':true}]}"},
    {"breakpoints merge, and one with no tool before it goes", kAnthropic, "remove: ['A','C','E']",
     "{'tools':[{'name':'A','cache_control':{}},{'name':'B','cache_control':null},"
     "{'name':'C','cache_control':{'ttl':'1h'}},{'name':'E','cache_control':{}}]}",
     "{'tools':[{'name':'B','cache_control':{'ttl':'1h'}}]}"},
    {"a referenced tool comes back deferred", kAnthropic, "remove: 'X'",
     "{'tools':[{'name':'A'},{'name':'X','cache_control':{}}],'messages':[{'content':"
     "[{'type':'tool_result','content':[{'type':'tool_reference','tool_name':'X'}]}]}]}",
     "{'tools':[{'name':'A','cache_control':{}},{'name':'X','defer_loading':true}],'messages':"
     "[{'content':[{'type':'tool_result','content':[{'type':'tool_reference','tool_name':'X'}]}]}]"
     "}"},
    {"so does one that a system message takes away", kAnthropic, "remove: 'X'",
     "{'tools':[{'name':'A'},{'defer_loading':false,'name':'X'}],'messages':[{'content':"
     "[{'type':'tool_removal','tool':{'type':'tool_reference','name':'X'}}]}]}",
     "{'tools':[{'name':'A'},{'defer_loading':true,'name':'X'}],'messages':[{'content':"
     "[{'type':'tool_removal','tool':{'type':'tool_reference','name':'X'}}]}]}"},
    {"and one that a compaction's changes name", kAnthropic, "remove: 'X'",
     "{'tools':[{'name':'A'},{'name':'X'}],'messages':[{'content':[{'type':'compaction',"
     "'tool_changes':[{'type':'tool_removal','tool':{'type':'tool_reference','name':'X'}}]}]}]}",
     "{'tools':[{'name':'A'},{'name':'X','defer_loading':true}],'messages':[{'content':[{'type':'"
     "compaction',"
     "'tool_changes':[{'type':'tool_removal','tool':{'type':'tool_reference','name':'X'}}]}]}]}"},
    {"web_fetch's sources", kAnthropic, "remove: 'X'",
     "{'tools':[{'name':'X'},{'type':'web_fetch_1','name':'web_fetch','url_sources':"
     "{'client_tool_results':{'type':'only','tools':[{'type':'tool_reference','name':'X'}]}}}]}",
     nullptr},
    {"the wait tool, which a later turn may need", kAnthropic, "remove: 'wait'",
     "{'tools':[{'name':'A'},{'type':'wait_20261101','name':'wait'}]}", nullptr},

    {"no tools", kChat, "remove: '*'", "{'tool_choice':'none','messages':[]}", nullptr},
    {"all three keys go", kChat, "remove: '*'",
     "{'model':'m','tools':[{'type':'function','function':{'name':'a'}},{'type':'custom','custom':"
     "{'name':'b'}}],'tool_choice':'auto','parallel_tool_calls':true}",
     "{'model':'m'}"},
    {"a call is required, so a tool stays", kChat, "remove: '*'",
     "{'tools':[{'function':{'name':'a'}},{'function':{'name':'b'}}],'tool_choice':'required'}",
     "{'tools':[{'function':{'name':'a'}}],'tool_choice':'required'}"},
    {"as in Messages", kAnthropic, "remove: '*'",
     "{'tools':[{'name':'a'},{'name':'b'}],'tool_choice':{'type':'any'}}",
     "{'tools':[{'name':'a'}],'tool_choice':{'type':'any'}}"},
    {"in Responses", kResponses, "remove: '*'",
     "{'tools':[{'type':'function','name':'a'}],'tool_choice':'required'}", nullptr},
    {"in Converse", kConverse, "remove: '*'",
     "{'toolConfig':{'tools':[{'toolSpec':{'name':'a'}}],'toolChoice':{'any':{}}}}", nullptr},
    {"and in Gemini, where a built-in will not do", kGemini, "remove: 'a'",
     "{'tools':[{'googleSearch':{}},{'functionDeclarations':[{'name':'a'}]}],"
     "'toolConfig':{'functionCallingConfig':{'mode':'ANY'}}}",
     nullptr},
    {"allow list", kChat, "remove: '*'",
     "{'tools':[{'function':{'name':'a'}},{'function':{'name':'b'}}],'tool_choice':{'type':"
     "'allowed_tools','allowed_tools':{'tools':[{'type':'function','function':{'name':'b'}}]}}}",
     "{'tools':[{'function':{'name':'b'}}],'tool_choice':{'type':"
     "'allowed_tools','allowed_tools':{'tools':[{'type':'function','function':{'name':'b'}}]}}}"},
    {"legacy functions, forced", kChat, "remove: '*'",
     "{'functions':[{'name':'a'},{'name':'b'}],'function_call':{'name':'a'}}",
     "{'functions':[{'name':'a'}],'function_call':{'name':'a'}}"},
    {"legacy functions, all", kChat, "remove: '*'",
     "{'functions':[{'name':'a'}],'function_call':'auto','n':1}", "{'n':1}"},

    {"namespaces and built-ins", kResponses, "remove: ['n__a', 'c', 'web_search', 'srv']",
     "{'tools':[{'type':'namespace','name':'n','tools':[{'type':'function','name':'a'},{'type':"
     "'function','name':'b'}]},{'type':'namespace','name':'o','tools':[{'type':'custom','name':'c'}"
     "]},"
     "{'type':'web_search'},{'type':'mcp','server_label':'srv'}]}",
     "{'tools':[{'type':'namespace','name':'n','tools':[{'type':'function','name':'b'}]}]}"},
    {"an emptied item goes", kResponses, "remove: 'a'",
     "{'input':[{'type':'additional_tools','tools':[{'type':'function','name':'a'}]},"
     "{'role':'user'}],'tool_choice':'auto'}",
     "{'input':[{'role':'user'}]}"},
    {"the choice stays while an item has tools", kResponses, "remove: 'b'",
     "{'input':[{'type':'additional_tools','tools':[{'type':'function','name':'a'}]}],"
     "'tools':[{'type':'function','name':'b'}],'tool_choice':'auto'}",
     "{'input':[{'type':'additional_tools','tools':[{'type':'function','name':'a'}]}],"
     "'tool_choice':'auto'}"},
    {"what a configuration update refers to", kResponses, "remove: '*'",
     "{'tools':[{'type':'function','name':'gone'},{'type':'function','name':'a'},{'type':'shell'},"
     "{'type':'mcp','server_label':'s'},{'type':'namespace','name':'n','tools':[{'type':'custom','"
     "name':'c'}]}],"
     "'input':[{'type':'configuration_update','tools':{'remove':[{'type':'namespace','name':'n'},"
     "{'type':'mcp','server_label':'s','name':'m'}],'add':[{'reference':{'type':'function','name':'"
     "a'}}]}},"
     "{'type':'configuration_update','tools':{'replace':[{'reference':{'type':'shell'}}]}}]}",
     "{'tools':[{'type':'function','name':'a'},{'type':'shell'},"
     "{'type':'mcp','server_label':'s'},{'type':'namespace','name':'n','tools':[{'type':'custom','"
     "name':'c'}]}],"
     "'input':[{'type':'configuration_update','tools':{'remove':[{'type':'namespace','name':'n'},"
     "{'type':'mcp','server_label':'s','name':'m'}],'add':[{'reference':{'type':'function','name':'"
     "a'}}]}},"
     "{'type':'configuration_update','tools':{'replace':[{'reference':{'type':'shell'}}]}}]}"},
    {"allowed built-in and tool search", kResponses, "remove: '*'",
     "{'tools':[{'type':'tool_search'},{'type':'shell'}],'tool_choice':{'type':'allowed_tools',"
     "'tools':[{'type':'shell'}]}}",
     nullptr},

    {"built-ins outlast the calling config", kGemini, "remove: 'a'",
     "{'tools':[{'functionDeclarations':[{'name':'a'}]},{'googleSearch':{}}],"
     "'toolConfig':{'functionCallingConfig':{'mode':'AUTO'}}}",
     "{'tools':[{'googleSearch':{}}]}"},
    {"snake case and allowed names", kGemini, "remove: '*'",
     "{'tools':[{'function_declarations':[{'name':'a'},{'name':'b'}],'urlContext':{}}],"
     "'tool_config':{'function_calling_config':{'allowed_function_names':['b']}}}",
     "{'tools':[{'function_declarations':[{'name':'b'}]}],"
     "'tool_config':{'function_calling_config':{'allowed_function_names':['b']}}}"},
    {"other config stays", kGemini, "remove: '*'",
     "{'tools':[{'functionDeclarations':[{'name':'a'}]}],"
     "'toolConfig':{'functionCallingConfig':{},'retrievalConfig':{}}}",
     "{'toolConfig':{'retrievalConfig':{}}}"},

    {"stranded cache points", kConverse, "remove: ['a', 'c']",
     "{'toolConfig':{'tools':[{'toolSpec':{'name':'a'}},{'cachePoint':{}},{'toolSpec':{'name':'b'}}"
     ","
     "{'toolSpec':{'name':'c'}},{'cachePoint':{}}]}}",
     "{'toolConfig':{'tools':[{'toolSpec':{'name':'b'}},{'cachePoint':{}}]}}"},
    {"toolConfig goes whole", kConverse, "remove: '*'",
     "{'messages':[],'toolConfig':{'tools':[{'toolSpec':{'name':'a'}},{'cachePoint':{}}],"
     "'toolChoice':{'auto':{}}}}",
     "{'messages':[]}"},
    {"but not under a history of calls", kConverse, "remove: '*'",
     "{'messages':[{'content':[{'toolUse':{'name':'b'}}]}],'toolConfig':{'tools':"
     "[{'toolSpec':{'name':'a'}},{'toolSpec':{'name':'b'}}]}}",
     "{'messages':[{'content':[{'toolUse':{'name':'b'}}]}],'toolConfig':{'tools':"
     "[{'toolSpec':{'name':'a'}}]}}"},
};

TEST(EditTest, LeavesARequestThatTheProviderAccepts) {
  for (const Case& c : kCases) {
    SCOPED_TRACE(c.name);
    const Pruned pruned = PruneBy(c.dialect, c.list, c.before);
    EXPECT_EQ(pruned.body, Json(c.after != nullptr ? c.after : c.before));
    EXPECT_EQ(NameOf(pruned.fail_open), "");
  }
}

TEST(EditTest, FailsOpenWithAReason) {
  const struct {
    const Dialect& dialect;
    const char* body;
    const char* reason;
  } kFlawed[] = {
      {kAnthropic, "{'tools':[{'name':'A'},{'name':'B'}]", "malformed_json"},
      {kAnthropic, "[{'tools':[{'name':'A'}]}]", "malformed_json"},
      {kAnthropic, "", "malformed_json"},
      {kAnthropic, R"({'tools':[{'name':'A'}],'tool\u0073':[]})", "duplicate_keys"},
      {kAnthropic, "{'tools':{'name':'A'}}", "unreadable_tools"},
      {kAnthropic, "{'tools':[{'name':'A'}],'tool_choice':{'type':'new'}}", "unknown_tool_choice"},
      {kChat, "{'tools':[{'function':{'name':'A'}}],'tool_choice':'A'}", "unknown_tool_choice"},
      {kGemini, "{'tools':[{'functionDeclarations':[{'name':'A'}],'function_declarations':[]}]}",
       "duplicate_keys"},
  };
  for (const auto& c : kFlawed) {
    const Pruned pruned = PruneBy(c.dialect, "remove: 'A'", c.body);
    EXPECT_EQ(pruned.body, Json(c.body));
    EXPECT_EQ(NameOf(pruned.fail_open), c.reason) << c.body;
  }
}

TEST(EditTest, NamesWhatWentAndWhatStayed) {
  const Pruned pruned = PruneBy(kAnthropic, "remove: '*' keep: 'K'",
                                "{'tools':[{'name':'A'},{'name':'ToolSearch'},{'name':'K'}]}");
  EXPECT_THAT(pruned.removed, ElementsAre("A"));
  EXPECT_THAT(pruned.stayed, ElementsAre("ToolSearch"));
}

}  // namespace
}  // namespace secateur::agent
