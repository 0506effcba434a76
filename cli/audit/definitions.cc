#include <algorithm>

#include <absl/strings/numbers.h>

#include "cli/audit/source.h"
#include "common/base/status.h"
#include "common/json/escapes.h"
#include "common/schema/definition.h"

namespace secateur::audit {
namespace {

constexpr int kMaxNamespaceDepth = 8;

void AppendString(std::string_view inside, std::string& out) {
  constexpr std::string_view kSpecial = "\"\\\b\f\n\r\t";
  constexpr std::string_view kLetters = "\"\\bfnrt";
  out += '"';
  if (inside.find("\\u") == std::string_view::npos &&
      inside.find("\\/") == std::string_view::npos) {
    out.append(inside) += '"';
    return;
  }
  const std::string text = json::Unescape(inside);
  for (size_t i = 0; i < text.size(); ++i) {
    const auto byte = [&](size_t at) { return static_cast<unsigned char>(text[at]); };
    if (const size_t special = kSpecial.find(text[i]); special != std::string_view::npos) {
      out += {'\\', kLetters[special]};
    } else if (byte(i) < 0x20) {
      out += fmt::format("\\u{:04x}", byte(i));
    } else if (byte(i) == 0xED && byte(i + 1) >= 0xA0) {  // A lone surrogate.
      out += fmt::format("\\u{:04x}", 0xD000 | (byte(i + 1) & 0x3F) << 6 | (byte(i + 2) & 0x3F));
      i += 2;
    } else {
      out += text[i];
    }
  }
  out += '"';
}

void AppendNumber(std::string_view text, std::string& out) {
  double number = 0;
  const bool has_fraction = text.find_first_of(".eE") != std::string_view::npos;
  if (has_fraction && absl::SimpleAtod({text.data(), text.size()}, &number)) {
    out += fmt::format("{}", number);
  } else {
    out += text;
  }
}

// How a file happens to be indented or escaped must not change its count.
std::string Stringify(json::Value value) {
  const std::string_view text = value.Raw();
  std::string out;
  out.reserve(text.size());
  for (size_t at = 0; at < text.size();) {
    size_t end = at + 1;
    if (text[at] == '"') {
      while (text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      AppendString(text.substr(at + 1, end++ - at - 1), out);
    } else if (text[at] == '-' || (text[at] >= '0' && text[at] <= '9')) {
      end = std::min(text.find_first_not_of("0123456789+-.eE", at), text.size());
      AppendNumber(text.substr(at, end - at), out);
    } else if (text[at] > ' ') {
      out += text[at];
    }
    at = end;
  }
  return out;
}

// A provider's own tool has only a type or, on Gemini and Converse, only a key.
std::string NameOfBuiltIn(json::Value tool) {
  if (tool["type"].IsString()) return tool["type"].String();
  if (tool["systemTool"]) return tool["systemTool"]["name"].String();
  const bool keyed = tool.Size() == 1 && (*tool.Members().begin()).IsObject();
  return keyed ? (*tool.Members().begin()).Key().String() : "";
}

absl::Status AddTool(json::Value value, const std::string& prefix, std::vector<Tool>& tools) {
  const schema::Definition parts(value);
  const std::string name = parts.name.IsString() ? parts.name.String() : NameOfBuiltIn(value);
  if (name.empty()) return Invalid("tool {} has no name", tools.size() + 1);
  Tool tool{.name = prefix + name,
            .description = parts.description.String(),
            .constrained = parts.strict || parts.strict_if_simple,
            .strict_if_simple = parts.strict_if_simple,
            .deferred = value["defer_loading"].IsTrue()};
  if (parts.parameters.IsSet() && parts.name.IsString()) {
    tool.schema = Stringify(parts.parameters);
    tool.definition = fmt::format(R"({{"name":{}{}{},"input_schema":{}}})", Stringify(parts.name),
                                  parts.description ? R"(,"description":)" : "",
                                  Stringify(parts.description), tool.schema);
  } else {
    tool.definition = Stringify(value);
  }
  tools.push_back(std::move(tool));
  return absl::OkStatus();
}

absl::Status AddArray(json::Value array, const std::string& prefix, int depth,
                      std::vector<Tool>& tools) {
  if (depth > kMaxNamespaceDepth) return Invalid("namespaces are nested too deeply");
  for (const json::Value item : array.Elements()) {
    const json::Value declarations =
        item["functionDeclarations"] ? item["functionDeclarations"] : item["function_declarations"];
    if (declarations) {
      RETURN_IF_ERROR(AddArray(declarations, prefix, depth + 1, tools));
    } else if (item["type"].Is("namespace")) {
      RETURN_IF_ERROR(AddArray(item["tools"], item["name"].String() + "__", depth + 1, tools));
    } else if (!item["cachePoint"]) {
      RETURN_IF_ERROR(AddTool(item, prefix, tools));
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status AddTools(json::Value root, std::vector<Tool>& tools) {
  if (root["result"]) root = root["result"];
  std::vector<json::Value> arrays = {root, root["tools"], root["functions"],
                                     root["toolConfig"]["tools"]};
  for (const json::Value item : root["input"].Elements()) {
    if (item["type"].Is("additional_tools")) arrays.push_back(item["tools"]);
  }
  std::erase_if(arrays, [](json::Value array) { return !array.IsArray(); });
  for (const json::Value array : arrays) RETURN_IF_ERROR(AddArray(array, "", 0, tools));
  if (!arrays.empty() || root["messages"] || root["input"] || root["contents"]) {
    return absl::OkStatus();
  }
  if (schema::Definition(root).parameters) return AddTool(root, "", tools);
  return Invalid(
      "holds no tools: expected a request body, a tools/list result, an array of definitions or "
      "a client's settings with an MCP server that is enabled");
}

absl::StatusOr<std::vector<Source>> ReadManifests(std::string_view text) {
  json::Document document;
  std::vector<Source> sources;
  for (const json::Value manifest : document.Parse(text)["manifests"].Elements()) {
    Source& source = sources.emplace_back();
    source.name = manifest["client"].String() + ", as the agent last saw it";
    RETURN_IF_ERROR(AddTools(manifest, source.tools));
    // Only the agent's names still tell each tool's namespace.
    if (manifest["names"].Size() != source.tools.size()) continue;
    auto tool = source.tools.begin();
    for (const json::Value name : manifest["names"].Elements()) (tool++)->name = name.String();
  }
  if (!sources.empty()) return sources;
  return absl::NotFoundError("the agent has seen no tools since it started; send a request");
}

}  // namespace secateur::audit
