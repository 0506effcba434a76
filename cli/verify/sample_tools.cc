#include "cli/verify/sample_tools.h"

#include <string_view>

#include <fmt/format.h>

namespace secateur::verify {
namespace {

constexpr std::string_view kVerbs[] = {"list", "search", "export", "archive", "compare"};
constexpr std::string_view kThings[] = {"issue",   "invoice", "deployment", "comment",
                                        "webhook", "dataset", "milestone"};

constexpr char kDescription[] =
    "Use this to {verb} the {thing}s of a project. Results come newest first, a page at a time; "
    "pass the `cursor` of one answer to get the next. Prefer a narrow `query`, since a project may "
    "have thousands. It fails if the caller may not read the {thing}s.";

constexpr char kSchema[] = R"({{"type":"object","properties":{{
  "projectId":{{"type":"string","description":"The project that owns the {thing}s, as OWNER/NAME"}},
  "query":{{"type":"string","description":"Words that each {thing} must have in its title or body"}},
  "state":{{"type":"string","enum":["open","closed","all"],"description":"Defaults to open"}},
  "labels":{{"type":"array","items":{{"type":"string"}},"description":"Only those with every label"}},
  "per_page":{{"type":"integer","minimum":1,"maximum":100,"description":"How many to {verb} at once"}},
  "cursor":{{"type":"string"}}}},"required":["projectId"]}})";

}  // namespace

std::string Filler(int words) {
  constexpr std::string_view kWords[] = {"rose", "leaf", "seed", "root", "tree", "soil", "rain",
                                         "lawn", "path", "gate", "wall", "pond", "bird"};
  std::string text;
  for (size_t i = 0; i < static_cast<size_t>(words); ++i) {
    text.append(kWords[(i * i + i / 7) % std::size(kWords)]).append(" ");
  }
  return text;
}

std::vector<ProbeTool> ServerTools(const std::string& prefix, int count) {
  std::vector<ProbeTool> tools;
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    const std::string_view verb = kVerbs[i % std::size(kVerbs)];
    const std::string_view thing = kThings[i % std::size(kThings)];
    const auto filled = [&](const char* text) {
      return fmt::format(fmt::runtime(text), fmt::arg("verb", verb), fmt::arg("thing", thing));
    };
    tools.push_back(
        {fmt::format("{}{}_{}s", prefix, verb, thing), filled(kDescription), filled(kSchema)});
  }
  return tools;
}

}  // namespace secateur::verify
