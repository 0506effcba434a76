// The cache levers' changes to a request.
#include "agent/cache/markers.h"

#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "agent/cache/ping.h"
#include "agent/edit/edit.h"
#include "tests/fuzz/targets/targets.h"

namespace secateur::fuzz {
namespace {

std::string TextOf(const agent::Overlay& body) {
  return fmt::format("{}", fmt::join(body.Gather(), ""));
}

bool IsJson(const std::string& text) { return static_cast<bool>(json::Scratch()->Parse(text)); }

}  // namespace

void Markers(std::string_view input) {
  for (const agent::Dialect* dialect : {&agent::kAnthropic, &agent::kConverse}) {
    const agent::ParsedBody parsed(input, dialect);
    if (parsed.Flaw() != agent::FailOpen::kNone) continue;
    const agent::Request& request = parsed.request();
    agent::Overlay marked(input, {});
    const std::vector<agent::Prefix> prefixes = PrefixesOf(dialect->markers, request, marked, 0);
    for (const agent::Prefix& prefix : prefixes) AddMarker(dialect->markers, prefix, marked);
    const std::string text = TextOf(marked);
    Require(IsJson(text), "a marked request is JSON");
    Require(prefixes.empty() || MentionsMarker(dialect->markers, json::Scratch()->Parse(text)),
            "a marker is seen");
    if (dialect != &agent::kAnthropic) continue;

    const json::Value root = request.containers[agent::Request::kRoot].value;
    agent::Overlay lengthened(input, {});
    const bool changed = Lengthen(root, request, lengthened);
    Require(changed ? IsJson(TextOf(lengthened)) : TextOf(lengthened) == input,
            "lengthening gives JSON, or changes nothing");
    agent::Overlay ping(input, {});
    if (MakePing(root, ping)) Require(IsJson(TextOf(ping)), "a ping is JSON");
  }
}

}  // namespace secateur::fuzz
