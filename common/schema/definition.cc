#include "common/schema/definition.h"

namespace secateur::schema {

Definition::Definition(json::Value tool) {
  json::Value inner = tool;
  for (const char* wrapper : {"function", "custom", "toolSpec"}) {
    if (tool[wrapper].IsObject()) inner = tool[wrapper];
  }
  name = inner["name"];
  description = inner["description"];
  for (const char* key : {"input_schema", "inputSchema", "parametersJsonSchema",
                          "parameters_json_schema", "parameters"}) {
    if (!parameters.IsSet()) parameters = inner.Only(key);
  }
  maybe_openapi = !tool["type"] && parameters == tool["parameters"];
  strict_if_simple = tool["type"].Is("function") && tool["name"] && !tool["strict"].IsSet();
  if (tool["toolSpec"]) parameters = parameters.Only("json");
  for (const json::Value owner : {tool, inner}) {
    for (const json::Value member : owner.Members()) {
      strict |= member.Key().Is("strict") && member.IsTrue();
    }
  }
}

}  // namespace secateur::schema
