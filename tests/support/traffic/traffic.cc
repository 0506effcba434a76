#include "tests/support/traffic/traffic.h"

#include <algorithm>
#include <filesystem>

#include <boost/json.hpp>

#include "common/base/text.h"
#include "tests/support/paths.h"

namespace secateur::testing {

Recorded Traffic(std::string_view name) {
  const std::string stem = SourcePath("tests/data/traffic/").append(name);
  const std::vector<std::string> lines = SplitList(Contents(stem + ".head"), '\n');
  Recorded recorded{.name = std::string(name),
                    .target = SplitList(lines.at(0), ' ').at(1),
                    .body = Contents(stem + ".json")};
  for (size_t i = 1; i < lines.size(); ++i) {
    const size_t colon = lines[i].find(':');
    recorded.headers.emplace_back(lines[i].substr(0, colon), Trim(lines[i].substr(colon + 1)));
  }
  return recorded;
}

std::vector<Recorded> AllTraffic() {
  std::vector<Recorded> all;
  const std::filesystem::path root = SourcePath("tests/data/traffic");
  for (const auto& file : std::filesystem::recursive_directory_iterator(root)) {
    if (file.path().extension() != ".json") continue;
    all.push_back(Traffic(file.path().lexically_relative(root).replace_extension().string()));
  }
  std::ranges::sort(all, {}, &Recorded::name);
  return all;
}

std::string LoaderIn(const Recorded& recorded) {
  if (recorded.body.find(R"("name":"ToolSearch")") != std::string::npos) return "ToolSearch";
  if (recorded.name.starts_with("gemini")) return "mcp_secateur_load_tools";
  if (recorded.name.starts_with("opencode")) return "secateur_load_tools";
  return recorded.name.starts_with("sdk") ? "load_tools" : "mcp__secateur__load_tools";
}

Recorded WithLoader(Recorded recorded) {
  using boost::json::array;
  using boost::json::object;
  const std::string name = LoaderIn(recorded);
  boost::json::value body = boost::json::parse(recorded.body);
  if (name == "ToolSearch" || !body.as_object().contains("tools")) return recorded;
  const auto schema = boost::json::parse(R"({"type":"object","properties":{"names":{}}})");
  object tool{{"name", name}, {"description", "Loads tools."}};
  array& tools = body.at("tools").as_array();
  tool[recorded.path().ends_with("/messages") ? "input_schema" : "parameters"] = schema;
  if (recorded.path().ends_with("/messages")) {
    tools.push_back(tool);
  } else if (recorded.path().ends_with("/completions")) {
    tools.push_back(object{{"type", "function"}, {"function", tool}});
  } else if (recorded.path().ends_with("/responses")) {
    tool["type"] = "function";
    tool["name"] = "load_tools";
    tools.push_back(
        object{{"type", "namespace"}, {"name", "mcp__secateur"}, {"tools", array(1, tool)}});
  } else {
    tools.at(0).at("functionDeclarations").as_array().push_back(tool);
  }
  recorded.body = serialize(body);
  return recorded;
}

}  // namespace secateur::testing
